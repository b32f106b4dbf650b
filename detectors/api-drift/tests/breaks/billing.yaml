openapi: 3.0.3
servers: [{url: 'https://api.example.com/v1'}]
paths:
  /invoices:
    get:
      operationId: listInvoices
      parameters:
      - {name: customer_id, in: query, schema: {type: string}}
      - {name: limit, in: query, schema: {type: integer, default: 100, maximum: 500}}
      - {name: state, in: query, schema: {$ref: '#/components/schemas/InvoiceStatus'}}
      - {name: X-Tenant-Id, in: header, schema: {type: string}}
      responses:
        200:
          headers: {X-Total-Count: {schema: {type: integer}}}
          content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Invoice'}}}}
    post:
      operationId: createInvoice
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/NewInvoice'}}}}
      responses:
        201: {content: {application/json: {schema: {$ref: '#/components/schemas/Invoice'}}}}
  /invoices/{id}:
    get:
      operationId: getInvoice
      responses:
        200: {description: One, content: {application/json: {schema: {$ref: '#/components/schemas/Invoice'}}}}
    put:
      operationId: updateInvoice
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/NewInvoice'}}}}
      responses: {204: {description: Saved}}
  /invoices/{id}/reminders:
    post: {operationId: sendReminder, responses: {204: {description: Sent}}}
  /payments:
    get:
      operationId: listPayments
      parameters:
      - {name: customer_id, in: query, schema: {type: string, format: uuid}}
      responses:
        200: {content: {application/json: {schema: {$ref: '#/components/schemas/Payments'}}}}
components:
  schemas:
    InvoiceStatus: {type: string, enum: [open, past_due, paid, void]}
    Invoice:
      type: object
      required: [id, amount_due, status, due_on]
      properties:
        id: {type: string}
        amount_due: {type: number, description: In dollars.}
        status: {$ref: '#/components/schemas/InvoiceStatus'}
        due_on: {type: string, format: date}
        city: {type: string}
        postal_code: {type: string}
    NewInvoice:
      type: object
      required: [customer_id]
      properties:
        customer_id: {type: string}
        memo: {type: string, maxLength: 20}
    Payments:
      type: object
      properties:
        results: {type: array, items: {$ref: '#/components/schemas/Payment'}}
    Payment:
      type: object
      properties:
        paid_on: {type: string}
        payer: {type: object, properties: {iban: {type: string}, bic: {type: string}}}
