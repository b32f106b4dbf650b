openapi: 3.0.3
info:
  title: Invoicing API
  version: "1.4"
servers:
  - url: https://api.invoicing.example
paths:
  /customers:
    get:
      operationId: listCustomers
      summary: List customers
      responses:
        "200":
          description: Every customer
          content:
            application/json:
              schema:
                type: object
                required: [customers]
                properties:
                  customers:
                    type: array
                    items:
                      $ref: "#/components/schemas/Customer"
  /customers/{id}:
    get:
      operationId: getCustomer
      summary: Get a customer
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
          example: cus_101
      responses:
        "200":
          description: The customer
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Customer"
        "404":
          description: There is no such customer
  /invoices:
    get:
      operationId: listInvoices
      summary: List invoices
      responses:
        "200":
          description: Every invoice
          content:
            application/json:
              schema:
                type: object
                required: [invoices]
                properties:
                  invoices:
                    type: array
                    items:
                      $ref: "#/components/schemas/Invoice"
components:
  schemas:
    Customer:
      type: object
      required: [id, name, currency, contacts]
      properties:
        id:
          type: string
        name:
          type: string
        currency:
          type: string
        contacts:
          type: array
          items:
            $ref: "#/components/schemas/Contact"
    Contact:
      type: object
      required: [name, email, primary]
      properties:
        name:
          type: string
        email:
          type: string
          format: email
        primary:
          type: boolean
          description: Whether invoices and reminders go to this contact
    Invoice:
      type: object
      required: [id, customer_id, status, total_cents, due_on]
      properties:
        id:
          type: string
        customer_id:
          type: string
        status:
          type: string
          enum: [open, overdue, paid]
        total_cents:
          type: integer
        due_on:
          type: string
          format: date
