import { theme } from "./theme.js";

export function ContactList({ contacts }) {
  return (
    <ul>
      {contacts.map((contact) => (
        <li key={contact.email} style={{ color: contact.primary ? theme.colors.primary : theme.colors.muted }}>
          {contact.name} <a href={`mailto:${contact.email}`}>{contact.email}</a>
          {contact.primary && <span className="badge primary">Gets the bills</span>}
        </li>
      ))}
    </ul>
  );
}
