"""A small shop's API, in its first version and after each kind of change."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]


@dataclass(frozen=True)
class Version:
    gift_field: str = "gift_msg"
    customer_name_field: str = "name"
    cancelled_value: str = "cancelled"
    product_count_parameter: str = "per_page"
    customers_path: str = "/customers"
    nests_address: bool = False
    wraps_orders: bool = False


FIRST = Version()
CHANGES = {
    "rename": Version(gift_field="gift_message"),
    "common-name": Version(customer_name_field="full_name"),
    "enum": Version(cancelled_value="canceled"),
    "parameter": Version(product_count_parameter="page_size"),
    "path": Version(customers_path="/accounts"),
    "nested": Version(nests_address=True),
    "envelope": Version(wraps_orders=True),
}

PRODUCTS = [
    {"sku": "TP-1", "name": "Teapot", "price_cents": 2400},
    {"sku": "KT-2", "name": "Kettle", "price_cents": 3900},
    {"sku": "MG-3", "name": "Mug", "price_cents": 800},
]


def customer(version: Version) -> Json:
    address = {"city": "London", "postal_code": "N1 9GU"}
    person = {"id": 7, version.customer_name_field: "Ada Lovelace", "email": "ada@example.com"}
    return person | ({"address": address} if version.nests_address else address)


def order(version: Version, number: int, status: str, gift: str) -> Json:
    warehouse = {"code": "LDS", "city": "Leeds"}
    return {
        "id": number,
        "customer_id": 7,
        "status": status,
        version.gift_field: gift,
        "warehouse": warehouse,
    }


def answer(version: Version, method: str, path: str, query: dict[str, str], body: Json) -> tuple[int, object]:
    """Like most APIs, it ignores a parameter or a key that it does not know."""
    if (method, path) == ("GET", f"{version.customers_path}/7"):
        return 200, customer(version)
    if (method, path) == ("GET", "/products"):
        return 200, PRODUCTS[: int(query.get(version.product_count_parameter, 20))]
    if (method, path) == ("GET", "/orders"):
        orders = [
            order(version, 1, "shipped", "Happy birthday"),
            order(version, 2, version.cancelled_value, ""),
            order(version, 3, "pending", ""),
        ]
        page = orders[: int(query.get("per_page", 20))]
        return 200, {"data": page, "total": len(orders)} if version.wraps_orders else page
    if (method, path) == ("POST", "/orders"):
        return 201, order(version, 4, "pending", body.get(version.gift_field, ""))
    return 404, {"error": "no such operation"}


@contextmanager
def serve(version: Version) -> Iterator[str]:
    """Yields the API's address."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self) -> None:
            url = urlsplit(self.path)
            sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            status, value = answer(version, self.command, url.path, dict(parse_qsl(url.query)), sent)
            content = json.dumps(value).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = reply

        def log_message(self, *_: object) -> None: ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
