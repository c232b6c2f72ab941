// Sending a prompt, and its receipt. A draft lasts until muster has taken it.

import { give } from "./commands.js";
import { button, byId, fill, h, keepingToEnd } from "./dom.js";
import { badge, programOf, reasonFor, toneOfReceipt } from "./status.js";
import { changed, store } from "./store.js";

const RELEASABLE = ["draft", "unknown", "limited"];

const form = /** @type {HTMLFormElement} */ (byId("composer"));
const input = /** @type {HTMLTextAreaElement} */ (byId("prompt"));
let target = "";
let isSending = false;

/** @param {Session | undefined} session */
export function drawPrompts(session) {
  if (session && session.id !== target) {
    target = session.id;
    input.value = draftFor(target).text;
  }
  form.hidden = !session || store.past !== null || session.state === "exited";
  input.placeholder = session ? `Send a prompt to ${programOf(session)}` : "";
  input.readOnly = isSending;
  byId("send").ariaDisabled = String(isSending);
  keepingToEnd(byId("receipts"), () => fill(byId("receipts"), session?.prompts.map(receipt)));
}

input.addEventListener("input", () => {
  const draft = { text: input.value, key: crypto.randomUUID() };
  sessionStorage.setItem(`draft ${target}`, JSON.stringify(draft));
});

input.addEventListener("keydown", (event) => {
  // A phone's keyboard has no Shift-Enter, so there Enter makes the new line.
  const sends = event.ctrlKey || event.metaKey || matchMedia("(pointer: fine)").matches;
  if (event.key === "Enter" && sends && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSending || !input.value.trim()) return;
  const session = target;
  isSending = true;
  changed();
  // The draft's key makes it safe to press Send again after a reply that got lost.
  const command = { type: "prompt.send", session, text: input.value };
  if (await give(command, draftFor(session).key)) {
    sessionStorage.removeItem(`draft ${session}`);
    if (session === target) input.value = "";
  }
  isSending = false;
  changed();
});

/**
 * @param {string} session
 * @returns {{ text: string, key?: string }}
 */
function draftFor(session) {
  return JSON.parse(sessionStorage.getItem(`draft ${session}`) ?? '{"text": ""}');
}

/** @param {Receipt} it */
function receipt(it) {
  const { prompt, status, hold, text } = it;
  const isOpen = !store.past && (status === "queued" || status === "held");
  const canRelease = isOpen && RELEASABLE.includes(hold ?? "");
  return h(
    "li",
    { class: "line", "data-key": prompt },
    badge(toneOfReceipt(it), status),
    h("span", { class: "grow", title: text }, text),
    reasonFor(it) && h("span", { class: "muted reason" }, reasonFor(it)),
    canRelease && button("Send anyway", () => give({ type: "prompt.release", prompt })),
    isOpen && button("Cancel", () => give({ type: "prompt.cancel", prompt })),
  );
}
