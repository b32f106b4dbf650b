"""The OpenAPI document of each version of the shop."""

from shop import Json, Version


def described(kind: str, description: str) -> Json:
    return {"type": kind, "description": description}


def record(properties: Json) -> Json:
    return {"type": "object", "required": list(properties), "properties": properties}


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def array(name: str) -> Json:
    return {"type": "array", "items": ref(name)}


def content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def operation(name: str, reply: Json, status: str = "200", **rest: object) -> Json:
    return {"operationId": name, **rest, "responses": {status: {"description": "Done", **content(reply)}}}


def count(name: str, things: str) -> Json:
    schema = {"type": "integer", "default": 20}
    return {"name": name, "in": "query", "description": f"The most {things} to list", "schema": schema}


def schemas(version: Version) -> Json:
    address = {
        "city": described("string", "The town to deliver to"),
        "postal_code": described("string", "The postcode to deliver to"),
    }
    person = {
        "id": described("integer", "The customer's number"),
        version.customer_name_field: described("string", "The customer's given and family names"),
        "email": described("string", "Where receipts are sent"),
    }
    buyer = {"customer_id": described("integer", "Who placed the order")}
    gift = {version.gift_field: described("string", "The words on the card in the parcel")}
    number = {"id": described("integer", "The order's number")}
    product = {
        "sku": described("string", "The stock code"),
        "name": described("string", "The product's title in the catalogue"),
        "price_cents": described("integer", "The price of one"),
    }
    warehouse = {
        "code": described("string", "Three letters that identify the warehouse"),
        "city": described("string", "Where the warehouse stands"),
    }
    return {
        "Customer": record(person | ({"address": ref("Address")} if version.nests_address else address)),
        **({"Address": record(address)} if version.nests_address else {}),
        "Product": record(product),
        "Warehouse": record(warehouse),
        "OrderStatus": {"type": "string", "enum": ["pending", "shipped", version.cancelled_value]},
        "Order": record(
            number | buyer | {"status": ref("OrderStatus")} | gift | {"warehouse": ref("Warehouse")}
        ),
        "NewOrder": record(buyer | gift),
    }


def spec(version: Version) -> Json:
    number = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}
    page = record({"data": array("Order"), "total": described("integer", "How many orders there are")})
    orders = page if version.wraps_orders else array("Order")
    product_count = count(version.product_count_parameter, "products")
    new_order = {"required": True, **content(ref("NewOrder"))}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Shop", "version": "1.0.0"},
        "paths": {
            f"{version.customers_path}/{{id}}": {
                "get": operation("getCustomer", ref("Customer"), parameters=[number])
            },
            "/products": {"get": operation("listProducts", array("Product"), parameters=[product_count])},
            "/orders": {
                "get": operation("listOrders", orders, parameters=[count("per_page", "orders")]),
                "post": operation("createOrder", ref("Order"), "201", requestBody=new_order),
            },
        },
        "components": {"schemas": schemas(version)},
    }
