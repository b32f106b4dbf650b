import { http } from "./http.js";

export interface Customer {
  id: number;
  name: string;
  email: string;
  city: string;
  postalCode: string;
}

export interface Product {
  sku: string;
  name: string;
  priceCents: number;
}

export interface Warehouse {
  code: string;
  city: string;
}

export enum OrderStatus {
  Pending = "pending",
  Shipped = "shipped",
  Cancelled = "cancelled",
}

export interface Order {
  id: number;
  customerId: number;
  status: OrderStatus;
  giftMsg: string;
  warehouse: Warehouse;
}

export async function fetchCustomer(id: number): Promise<Customer> {
  const { data } = await http.get<Customer>(`/customers/${id}`);
  return data;
}

export async function fetchProducts(perPage: number): Promise<Product[]> {
  const { data } = await http.get<Product[]>("/products", { params: { perPage } });
  return data;
}

export async function fetchOrders(perPage: number): Promise<Order[]> {
  const response = await http.get<Order[]>("/orders", { params: { perPage } });
  return response.data;
}

export async function placeOrder(customerId: number, giftMsg: string): Promise<Order> {
  const { data } = await http.post<Order>("/orders", { customerId, giftMsg });
  return data;
}
