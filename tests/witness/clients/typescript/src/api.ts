import type { Customer, NewOrder, Order, Product } from "./types.js";

async function request<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(`${process.env.API_URL}${path}`, {
    headers: { "Content-Type": "application/json" },
    ...init,
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return (await response.json()) as T;
}

export const getCustomer = (id: number) => request<Customer>(`/customers/${id}`);

export const listProducts = (limit: number) => request<Product[]>(`/products?per_page=${limit}`);

export const listOrders = (limit: number) => request<Order[]>(`/orders?per_page=${limit}`);

export const createOrder = (order: NewOrder) =>
  request<Order>("/orders", { method: "POST", body: JSON.stringify(order) });
