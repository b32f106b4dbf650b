import httpx
from models import Customer, NewOrder, Order, Product


class ShopApi:
    def __init__(self, base_url: str) -> None:
        self._http = httpx.Client(base_url=base_url)

    def customer(self, customer_id: int) -> Customer:
        response = self._http.get(f"/customers/{customer_id}")
        response.raise_for_status()
        return Customer.model_validate(response.json())

    def products(self, per_page: int = 20) -> list[Product]:
        response = self._http.get("/products", params={"per_page": per_page})
        response.raise_for_status()
        return [Product(**item) for item in response.json()]

    def orders(self, per_page: int = 20) -> list[Order]:
        response = self._http.get("/orders", params={"per_page": per_page})
        response.raise_for_status()
        return [Order.model_validate(item) for item in response.json()]

    def place(self, order: NewOrder) -> Order:
        response = self._http.post("/orders", json=order.model_dump())
        response.raise_for_status()
        return Order.model_validate(response.json())
