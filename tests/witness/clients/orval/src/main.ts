import axios from "axios";
import { createOrder, getCustomer, listOrders, listProducts, type NewOrder, OrderStatus } from "./shop.js";

axios.defaults.baseURL = process.env.API_URL;

const { data: customer } = await getCustomer(7);
console.log(`${customer.name}, ${customer.city} ${customer.postal_code}`);

const orders = await listOrders({ per_page: 2 });
for (const order of orders.data) {
  if (order.status === OrderStatus.cancelled) {
    console.log(`order ${order.id} was cancelled`);
  } else {
    console.log(`order ${order.id} leaves ${order.warehouse.city} with a card: ${order.gift_msg}`);
  }
}

const { data: products } = await listProducts({ per_page: 2 });
console.log(products.map((it) => `${it.name} costs ${it.price_cents}`).join("\n"));

const draft: NewOrder = { customer_id: customer.id, gift_msg: "Enjoy" };
const { data: placed } = await createOrder(draft);
console.log(`placed order ${placed.id} with a card: ${placed.gift_msg}`);
