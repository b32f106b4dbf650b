import { fetchCustomer, fetchOrders, fetchProducts, OrderStatus, placeOrder } from "./shop.js";

const [buyer, orders, products] = await Promise.all([fetchCustomer(7), fetchOrders(2), fetchProducts(2)]);
console.log(`${buyer.name}, ${buyer.city} ${buyer.postalCode}`);

for (const order of orders) {
  switch (order.status) {
    case OrderStatus.Cancelled:
      console.log(`order ${order.id} was cancelled`);
      break;
    default:
      console.log(`order ${order.id} leaves ${order.warehouse.city} with a card: ${order.giftMsg}`);
  }
}

console.log(products.map(({ name, priceCents }) => `${name} costs ${priceCents}`).join("\n"));

const { id, giftMsg } = await placeOrder(buyer.id, "Enjoy");
console.log(`placed order ${id} with a card: ${giftMsg}`);
