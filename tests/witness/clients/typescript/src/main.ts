import { createOrder, getCustomer, listOrders, listProducts } from "./api.js";
import type { Order } from "./types.js";

function summary({ id, status, gift_msg, warehouse }: Order): string {
  if (status === "cancelled") return `order ${id} was cancelled`;
  return `order ${id} leaves ${warehouse.city} with a card: ${gift_msg}`;
}

const customer = await getCustomer(7);
console.log(`${customer.name}, ${customer.city} ${customer.postal_code}`);

const orders = await listOrders(2);
console.log(orders.map(summary).join("\n"));

for (const item of await listProducts(2)) {
  console.log(`${item.name} costs ${item.price_cents}`);
}

const placed = await createOrder({ customer_id: customer.id, gift_msg: "Enjoy" });
console.log(`placed order ${placed.id} with a card: ${placed.gift_msg}`);
