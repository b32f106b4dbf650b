// Keys and live updates. Every page works without them.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const FIELD = "textarea, select, input:not([type=checkbox])";
const CHOICE = "input[type=checkbox][name]";

function move(step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  const row = rows[Math.max(0, at + step)];
  row?.querySelector("a")?.focus();
}

// A key alone decides nothing: it takes you to a form's button, and Enter presses that.
function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "x") return document.activeElement.closest("[data-row]")?.querySelector(CHOICE)?.click();
  const target = all("[data-key]").find((element) => element.dataset.key === key);
  if (target?.form) target.focus();
  else target?.click();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches(FIELD)) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.name === "note")
      target.form.requestSubmit();
  } else if (/^[a-z?]$/.test(key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    press(key);
  }
});

function showSelection() {
  for (const master of all("[data-all]")) {
    const chosen = all(CHOICE, master.form).map((box) => box.checked);
    master.checked = chosen.every(Boolean);
    master.indeterminate = !master.checked && chosen.some(Boolean);
  }
}

addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) for (const box of all(CHOICE, target.form)) box.checked = target.checked;
  showSelection();
});

// A second click would be refused, as a second decision.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy && form.id !== "halting") event.preventDefault();
  form.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  for (const form of all("form")) form.ariaBusy = null;
  showSelection();
});

// Makes `old` like `fresh`, keeping the elements that stay, and so focus, typing and what was unfolded.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "aria-busy") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const kind = (node) => `${node.nodeName} ${node.getAttribute?.("id")} ${node.getAttribute?.("name")}`;
  const spare = Map.groupBy(old.childNodes, kind);
  const children = [...fresh.childNodes].map((child) => {
    const kept = spare.get(kind(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}

const proposals = (page) => all("input[name=proposal]", page).map((input) => input.value);
const shown = new Set();

function tell(...parts) {
  document.getElementById("notice").replaceChildren(...parts);
}

// What a reviewer has read must never turn into something else under the Approve button.
function update(page) {
  for (const id of proposals(document)) shown.add(id);
  const unread = shown.size > 0 && proposals(page).some((id) => !shown.has(id));
  for (const id of unread ? ["top", "halts"] : ["top", "halts", "main"]) {
    morph(document.getElementById(id), page.getElementById(id));
  }
  document.title = page.title;
  document.body.dataset.version = page.body.dataset.version;
  showSelection();
  const reload = Object.assign(document.createElement("a"), { href: "", textContent: "Load it" });
  tell(...(unread ? ["There is a new proposal since you opened this page. ", reload] : []));
}

async function follow() {
  // A browser allows few connections to one host, so a hidden tab gives its own up.
  const hiding = new AbortController();
  const hidden = new Promise((resolve) => document.addEventListener("visibilitychange", resolve, hiding));
  try {
    if (document.hidden) await hidden;
    else await Promise.race([hidden, fetch(`/changes?seen=${document.body.dataset.version}`, hiding)]);
  } finally {
    hiding.abort();
  }
  if (document.hidden) return;
  const reply = await fetch(location.href);
  if (reply.redirected) return tell("You are signed out, so this page may be out of date.");
  if (!reply.ok) throw new Error(reply.statusText);
  update(new DOMParser().parseFromString(await reply.text(), "text/html"));
}

async function stayLive() {
  for (;;) {
    await follow().catch(() => tell("The host does not answer, so this page may be out of date."));
    await pause(1000);
  }
}

if (document.body.dataset.version) stayLive();

// Reloading the answer to a form must not send the form again.
const here = document.querySelector("input[name=here]")?.value;
if (here && here !== location.pathname + location.search) history.replaceState(null, "", here);
