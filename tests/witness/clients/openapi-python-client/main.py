import os

from shop_client import Client
from shop_client.api.default import create_order, get_customer, list_orders, list_products
from shop_client.models import NewOrder, OrderStatus

with Client(base_url=os.environ["API_URL"], raise_on_unexpected_status=True) as client:
    customer = get_customer.sync(7, client=client)
    print(f"{customer.name}, {customer.city} {customer.postal_code}")

    for order in list_orders.sync(client=client, per_page=2):
        if order.status == OrderStatus.CANCELLED:
            print(f"order {order.id} was cancelled")
        else:
            print(f"order {order.id} leaves {order.warehouse.city} with a card: {order.gift_msg}")

    for product in list_products.sync(client=client, per_page=2):
        print(f"{product.name} costs {product.price_cents}")

    placed = create_order.sync(client=client, body=NewOrder(customer_id=customer.id, gift_msg="Enjoy"))
    print(f"placed order {placed.id} with a card: {placed.gift_msg}")
