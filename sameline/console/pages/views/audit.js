import { h } from "../dom.js";
import { byOffset, listing } from "../listing.js";
import { empty, heading, table } from "../parts.js";
import { eventWords } from "../words.js";

export async function auditTrail(page) {
  const about = ({ customer_id: customer, conversation_id: conversation, turn }) => h(
    ".actions",
    customer && h("a", { href: page.toCustomer(customer) }, `Customer ${customer}`),
    conversation && h("a", { href: page.toConversation(conversation, { turn }) }, `Conversation ${conversation.slice(0, 8)}`),
  );
  const columns = [
    ["Event", ({ event, detail }) => eventWords(event, detail), "main"],
    ["About", (each) => (each.customer_id ?? each.conversation_id) && about(each)],
    ["Who", ({ actor }) => actor],
    ["When", ({ at }) => page.clock.when(at), "tight"],
  ];
  const list = listing(
    byOffset(page.api, "/audit", () => ({ gate: false })),
    (items) => table(columns, items),
    () => empty("Nothing has happened yet"),
  );
  await list.restart();
  const note = "Checks, consent and changes. The gate’s decision on each turn is in its conversation.";
  return [heading("Audit trail", note), h(".card", list.element)];
}
