import os

from api import ShopApi
from models import NewOrder, OrderStatus

shop = ShopApi(os.environ["API_URL"])

buyer = shop.customer(7)
print(f"{buyer.name}, {buyer.city} {buyer.postal_code}")

for order in shop.orders(per_page=2):
    if order.status is OrderStatus.CANCELLED:
        print(f"order {order.id} was cancelled")
    else:
        print(f"order {order.id} leaves {order.warehouse.city} with a card: {order.gift_msg}")

for item in shop.products(per_page=2):
    print(f"{item.name} costs {item.price_cents}")

placed = shop.place(NewOrder(customer_id=buyer.id, gift_msg="Enjoy"))
print(f"placed order {placed.id} with a card: {placed.gift_msg}")
