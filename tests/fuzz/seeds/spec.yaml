openapi: 3.1.0
servers: [{url: "https://{region}.api.test/v1", variables: {region: {default: eu}}}]
paths:
  /invoices:
    get:
      operationId: listInvoices
      parameters: [{name: limit, in: query, required: true, schema: {type: integer, minimum: 1}}]
      responses:
        200: &reply
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Invoice"}}}}
    post:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Invoice"}}}}
      responses: {2XX: *reply}
  /invoices/{id}:
    parameters: [{name: id, in: path, example: "1"}]
    get: {responses: {default: {$ref: "#/paths/~1invoices/get/responses/200"}}}
components:
  schemas:
    Base: {$anchor: base, required: [id], properties: {id: {type: [string, "null"], format: uuid}}}
    Invoice:
      allOf:
        - $ref: "#base"
        - required: [due_on]
          properties:
            due_on: {type: string, format: date, description: When it is due}
            total_cents: {type: integer, nullable: true, example: 5}
            status: {enum: [open, paid]}
            parent: {$ref: "#/components/schemas/Invoice"}
            notes: {additionalProperties: {$ref: "other.yaml#/components/schemas/Base"}}
            payer:
              discriminator: {propertyName: kind, mapping: {card: "#/components/schemas/Base"}}
              oneOf: [{$ref: "#/components/schemas/Base"}, {properties: {kind: {const: bank}, iban: {type: string}}}]
