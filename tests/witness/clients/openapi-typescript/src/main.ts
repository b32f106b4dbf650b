import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

type Order = components["schemas"]["Order"];

const client = createClient<paths>({ baseUrl: process.env.API_URL });

function summary(order: Order): string {
  return order.status === "cancelled"
    ? `order ${order.id} was cancelled`
    : `order ${order.id} leaves ${order.warehouse.city} with a card: ${order.gift_msg}`;
}

const { data: customer } = await client.GET("/customers/{id}", { params: { path: { id: 7 } } });
if (!customer) throw new Error("no such customer");
console.log(`${customer.name}, ${customer.city} ${customer.postal_code}`);

const { data: orders } = await client.GET("/orders", { params: { query: { per_page: 2 } } });
for (const order of orders ?? []) {
  console.log(summary(order));
}

const products = await client.GET("/products", { params: { query: { per_page: 2 } } });
for (const product of products.data ?? []) {
  console.log(`${product.name} costs ${product.price_cents}`);
}

const { data } = await client.POST("/orders", { body: { customer_id: customer.id, gift_msg: "Enjoy" } });
console.log(`placed order ${data?.id} with a card: ${data?.gift_msg}`);
