export interface Customer {
  id: number;
  name: string;
  email: string;
  city: string;
  postal_code: string;
}

export interface Product {
  sku: string;
  name: string;
  price_cents: number;
}

export type OrderStatus = "pending" | "shipped" | "cancelled";

export interface Order {
  id: number;
  customer_id: number;
  status: OrderStatus;
  gift_msg: string;
  warehouse: { code: string; city: string };
}

export type NewOrder = Pick<Order, "customer_id" | "gift_msg">;
