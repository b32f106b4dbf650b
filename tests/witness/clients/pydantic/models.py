from enum import StrEnum

from pydantic import BaseModel


class Customer(BaseModel):
    id: int
    name: str
    email: str
    city: str
    postal_code: str


class Product(BaseModel):
    sku: str
    name: str
    price_cents: int


class Warehouse(BaseModel):
    code: str
    city: str


class OrderStatus(StrEnum):
    PENDING = "pending"
    SHIPPED = "shipped"
    CANCELLED = "cancelled"


class NewOrder(BaseModel):
    customer_id: int
    gift_msg: str = ""


class Order(NewOrder):
    id: int
    status: OrderStatus
    warehouse: Warehouse
