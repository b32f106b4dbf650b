import { type Contact, type Customer, getCustomer, listInvoices } from "./api.ts";

function billingContact(customer: Customer): Contact | undefined {
  return customer.contacts.find((contact) => contact.primary);
}

const { invoices } = await listInvoices();
for (const invoice of invoices.filter((invoice) => invoice.status === "overdue")) {
  const customer = await getCustomer(invoice.customer_id);
  const contact = billingContact(customer);
  if (contact) {
    console.log(`To ${contact.email}: invoice ${invoice.id} was due on ${invoice.due_on}.`);
  } else {
    console.log(`No reminder for ${invoice.id}: ${customer.name} has no primary contact.`);
  }
}
