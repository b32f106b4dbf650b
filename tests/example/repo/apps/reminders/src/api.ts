export interface Contact {
  name: string;
  email: string;
  primary: boolean;
}

export interface Customer {
  id: string;
  name: string;
  currency: string;
  contacts: Contact[];
}

export interface Invoice {
  id: string;
  customer_id: string;
  status: "open" | "overdue" | "paid";
  total_cents: number;
  due_on: string;
}

async function get<T>(path: string): Promise<T> {
  const response = await fetch(`${process.env.INVOICING_API}${path}`);
  if (!response.ok) throw new Error(`GET ${path}: ${response.status}`);
  return (await response.json()) as T;
}

export const getCustomer = (id: string) => get<Customer>(`/customers/${id}`);
export const listInvoices = () => get<{ invoices: Invoice[] }>("/invoices");
