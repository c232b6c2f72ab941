// The one table of keys, which is also the help.

import { byId, fill, h } from "./dom.js";
import { chosenId, listedSessions, needingYou } from "./fleet.js";
import { linkTo } from "./route.js";
import { returnToNow } from "./timeline.js";

const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** @type {[key: string, meaning: string, action: () => void][]} */
const SHORTCUTS = [
  ["j", "Next session", () => step(listedSessions(), 1)],
  ["k", "Previous session", () => step(listedSessions(), -1)],
  ["!", "Next one that needs you", () => step(needingYou(), 1)],
  ["p", "Write a prompt. Enter sends it, and Shift-Enter adds a line", () => focus("prompt")],
  ["i", "Type into the terminal. Tab leaves it", () => focus("screen")],
  ["t", "Scrub through the past, with the arrow keys", () => focus("scrubber")],
  ["Escape", "Leave a field, and return to now", leave],
  ["f", "Fleet", () => go()],
  ["c", "Conversations", () => go("conversations")],
  ["$", "Cost", () => go("cost")],
  ["?", "This list", () => help.showModal()],
];

export function offerShortcuts() {
  const entries = SHORTCUTS.map(([key, meaning]) => [
    h("dt", {}, h("kbd", {}, key)),
    h("dd", {}, meaning),
  ]);
  fill(byId("shortcuts"), entries);
  byId("show-help").onclick = () => help.showModal();
  addEventListener("keydown", (event) => {
    const isTyping = document.activeElement?.matches("textarea, input:not([type=range])");
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || help.open;
    const shortcut = SHORTCUTS.find(([key]) => key === event.key);
    if (!shortcut || isTaken || event.altKey || (isTyping && event.key !== "Escape")) return;
    event.preventDefault();
    shortcut[2]();
  });
}

/**
 * @param {Session[]} sessions
 * @param {1 | -1} direction
 */
function step(sessions, direction) {
  const index = sessions.findIndex((it) => it.id === chosenId());
  const next = sessions.at((index + direction) % sessions.length);
  if (!next) return;
  go("session", next.id);
  const row = document.querySelector(`.row[data-key="${CSS.escape(next.id)}"]`);
  row?.scrollIntoView({ block: "nearest" });
}

/** @param {string[]} parts */
function go(...parts) {
  location.hash = linkTo(...parts);
}

/** @param {string} id */
function focus(id) {
  byId(id).focus();
}

function leave() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  returnToNow();
}
