// The panel beside the conversation: the gate's decision on the last turn, just as it was audited.
import { byId, element } from "../dom.js";

const EVIDENCE = {
  authenticated_session: "Signed in on the website",
  verified_callback: "Answered our call",
  one_time_code: "Gave back a texted code",
  consented_link: "On a device that they linked",
  emailed_code: "Gave back an e-mailed code",
  attested_caller_id: "Caller ID, vouched for by the carrier",
  account_handle: "Their messaging account",
  caller_id_match: "Caller ID matches a customer",
  same_device_session: "This device is on their file",
  caller_id_and_birth_date: "Caller ID and date of birth",
  name_and_postcode: "Name and postcode",
};
const SHUT = {
  conflict: "Shut: the evidence points to two customers",
  store_down: "Shut: a store is down",
  erased: "Shut: the customer has been forgotten",
};
const WITHHELD = { records: "record", episodes: "episode", facts: "fact", unconfirmed_conversations: "unconfirmed conversation" };

// Writing the same words again would have a screen reader repeat them, and undo a selection.
function write(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
}

export function showGate({ gate, memory_block: block } = {}) {
  const { open = false, confidence = 0, threshold, reason, evidence = [], withheld = {} } = gate ?? {};
  const verdict = open ? "The gate is open" : (SHUT[reason] ?? "The gate is shut");
  document.querySelector("main").classList.toggle("open", open);
  write("confidence", confidence.toFixed(2));
  write("verdict", verdict);
  write("glance", `Confidence ${confidence.toFixed(2)} · ${verdict}`);
  byId("level").style.width = `${confidence * 100}%`;
  if (threshold !== undefined) {
    byId("mark").style.left = `${threshold * 100}%`;
    write("threshold", `threshold ${threshold.toFixed(2)}`);
  }

  const rows = evidence.toSorted((one, other) => other.weight - one.weight).map(({ kind, weight, doubt }) => {
    const row = element("li");
    row.append(element("span", `${EVIDENCE[kind] ?? kind}${doubt ? ` (${doubt})` : ""}`), element("span", weight.toFixed(2)));
    return row;
  });
  byId("evidence").replaceChildren(...(rows.length ? rows : [element("li", "None")]));

  const counts = Object.entries(WITHHELD).filter(([key]) => withheld[key]).map(([key, noun]) => `${withheld[key]} ${noun}${withheld[key] > 1 ? "s" : ""}`);
  write("withheld", [withheld.name && "Their name", ...counts].filter(Boolean).join(", ") || (evidence.length ? "Nothing" : "Everything, about everyone"));
  write("memory", block || (open ? "Empty. Nothing is on file that they have confirmed and agreed to have remembered." : "Empty. Below the threshold, the agent is told nothing."));
  byId("memory").classList.toggle("empty", !block);
}

export function showMessage({ to, text }) {
  const message = element("li", text);
  message.prepend(element("small", `To ${to}`));
  byId("inbox").replaceChildren(message);
}
