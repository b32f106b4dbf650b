import { useEffect, useState } from "react";
import { ContactList } from "./ContactList.jsx";
import { theme } from "./theme.js";

export function CustomerPage({ id }) {
  const [customer, setCustomer] = useState(null);

  useEffect(() => {
    fetch(`${process.env.INVOICING_API}/customers/${id}`)
      .then((response) => response.json())
      .then(setCustomer);
  }, [id]);

  if (!customer) return <p>Loading…</p>;
  return (
    <main>
      <h1 style={{ color: theme.colors.primary }}>{customer.name}</h1>
      <ContactList contacts={customer.contacts} />
    </main>
  );
}
