import { path } from "../api.js";
import { ask, asking } from "../dialogs.js";
import { h } from "../dom.js";
import { button, empty, field, heading, table } from "../parts.js";

const ROLES = {
  operate: "Operate: edit customers and records, and take over chats",
  read: "Read: look, and change nothing",
  administer: "Administer: also forget, merge, export and act as a customer",
};

export async function keys(page) {
  const { items } = await page.api.get("/keys");
  const revoke = ({ id, name }) => asking(page, "Revoke", () => ({
    title: `Revoke the key for ${name}?`,
    body: h("p", "It stops working at once."),
    confirm: "Revoke",
    danger: true,
    work: () => page.api.delete(path`/keys/${id}`),
  }), "small.risky");
  const columns = [
    ["For", ({ name, id }) => [name, h("small", id)], "main"],
    ["Role", ({ role }) => ROLES[role].split(":")[0], "tight"],
    ["Made", (key) => page.clock.date(key.created_at), "tight"],
    ["Last used", (key) => (key.used_at ? page.clock.when(key.used_at) : "Never"), "tight"],
    ["Action", revoke, "acts"],
  ];
  const note = `A key opens the console and the admin API for ${page.tenant.name} alone. It cannot make other keys.`;
  return [
    heading("Keys", note, button("Make a key", () => make(page), "primary")),
    h(".card", items.length ? table(columns, items) : empty("No keys yet", "Give each person or system its own, so that you can revoke one.")),
  ];
}

async function make(page) {
  let made;
  const roles = Object.entries(ROLES).map(([value, words]) => h("option", { value }, words));
  const done = await ask({
    title: "Make a key",
    body: [
      field("Who or what it is for", { name: "name", required: true, maxlength: 100 }),
      h("label.field", h("span", "Role"), h("select", { name: "role" }, roles)),
    ],
    confirm: "Make the key",
    work: async (values) => (made = await page.api.post("/keys", values)),
  });
  if (!done) return;
  const shown = (words, value) => field(words, { value, readonly: true, onfocus: (event) => event.target.select() });
  await ask({
    title: "Copy it now",
    body: [
      h("p", "Only its hash is kept, so it cannot be shown again."),
      shown("Key", made.key),
      shown("Link that signs in", `${location.origin}${location.pathname}#token=${made.key}`),
    ],
    confirm: "Done",
  });
  page.reload();
}
