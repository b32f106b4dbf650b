const api = process.env.INVOICING_API;

async function get(path) {
  const response = await fetch(api + path);
  if (!response.ok) throw new Error(`GET ${path}: ${response.status}`);
  return response.json();
}

const customer = await get(`/customers/${process.argv[2]}`);
const { invoices } = await get("/invoices");

// Old accounts have no contact.primary set, so fall back to the first contact.
const recipient = customer.contacts.find((contact) => contact.primary) ?? customer.contacts[0];

console.log(`Statement for ${customer.name}`);
console.log(`To: ${recipient.name} <${recipient.email}>`);
for (const invoice of invoices) {
  if (invoice.customer_id !== customer.id || invoice.status === "paid") continue;
  console.log(`${invoice.id}  due ${invoice.due_on}  ${(invoice.total_cents / 100).toFixed(2)} ${customer.currency}`);
}
