const axes = { primary: { label: "Revenue", unit: "EUR" } };

const response = await fetch(`${process.env.INVOICING_API}/invoices`);
if (!response.ok) throw new Error(`GET /invoices: ${response.status}`);
const { invoices } = await response.json();

const months = {};
for (const invoice of invoices.filter((invoice) => invoice.status === "paid")) {
  const month = invoice.due_on.slice(0, 7);
  months[month] = (months[month] ?? 0) + invoice.total_cents / 100;
}

console.log(JSON.stringify({ axis: axes.primary, bars: months }, null, 2));
