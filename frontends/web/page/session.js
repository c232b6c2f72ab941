// The chosen session: what it is, what can be done to it, and the keys that answer a dialog.

import { post } from "./api.js";
import { complain, give } from "./commands.js";
import { button, byId, empty, fill, h } from "./dom.js";
import { chosenId } from "./fleet.js";
import { drawPrompts } from "./prompts.js";
import { showScreen } from "./screen.js";
import { badgeOf, hasEnded, programOf, remarkOn, toneOf } from "./status.js";
import { changed, shownFleet, store } from "./store.js";
import { dotted } from "./words.js";

/** The label, and muster's name for the key. */
const BAR = [
  ...["1", "2", "3", "y", "n"].map((key) => [key, key]),
  ["↑", "up"],
  ["↓", "down"],
  ["Tab", "tab"],
  ["Enter", "enter"],
  ["Esc", "esc"],
  ["Ctrl-C", "ctrl-c"],
];
const NAMED_KEY = /^(?:Arrow)?(Up|Down|Left|Right|Enter|Escape|Backspace|Delete|Home|End|Page\w+)$/;

let wraps = matchMedia("(max-width: 760px)").matches;
/** Keys go one request at a time, so that they keep their order. */
let pressing = Promise.resolve();
let failures = 0;

export function drawSession() {
  const session = chosen();
  const takesKeys = session && !store.past && !hasEnded(session);
  byId("terminal").hidden = !session;
  byId("terminal").classList.toggle("wraps", wraps);
  fill(byId("session-head"), session ? head(session) : absence());
  fill(
    byId("keys"),
    takesKeys &&
      BAR.map(([label, key]) => button(label, () => press(key), { "aria-label": `Press ${key}` })),
  );
  // A browser has six connections to a server for all its tabs, and each stream keeps one.
  showScreen(document.hidden ? undefined : session);
  drawPrompts(session);
}

byId("screen").addEventListener("keydown", (event) => {
  const isCharacter = [...event.key].length === 1;
  const name = isCharacter ? event.key : NAMED_KEY.exec(event.key)?.[1].toLowerCase();
  const isCopy = event.ctrlKey && event.key === "c" && !getSelection()?.isCollapsed;
  if (!name || event.metaKey || event.isComposing || isCopy || store.past) return;
  // AltGr, which types a character, is reported as both of these on Windows.
  const isTyped = isCharacter && event.getModifierState("AltGraph");
  const modifiers = [
    event.ctrlKey && !isTyped && "ctrl",
    event.altKey && !isTyped && "alt",
    event.shiftKey && !isCharacter && "shift",
  ];
  event.preventDefault();
  press([...modifiers.filter(Boolean), name === " " ? "space" : name].join("-"));
});

function chosen() {
  const id = chosenId();
  return shownFleet().sessions.find((it) => it.id === id);
}

/** @param {string} key */
function press(key) {
  const [session, failuresThen] = [chosen(), failures];
  pressing = pressing.then(async () => {
    // What was typed after a key that got lost would mean something else.
    if (!session || failures !== failuresThen) return;
    await post(`sessions/${session.id}/keys`, { keys: [key] }).catch((error) => {
      failures += 1;
      complain(error);
    });
  });
}

/** @param {Session} session */
function head(session) {
  const { branch } = shownFleet().workspaces.find((it) => it.workspace === session.workspace) ?? {};
  const details = dotted(programOf(session), session.id, session.profile, session.model, branch);
  const remark = remarkOn(session);
  const toggle = () => {
    wraps = !wraps;
    changed();
  };
  return [
    h(
      "div",
      { class: "line" },
      h("a", { class: "back", href: "#/", "aria-label": "Back to the fleet" }, "‹"),
      h("h2", {}, session.workspace),
      badgeOf(session),
      h("span", { class: "grow muted details" }, details),
      h(
        "span",
        { class: "actions" },
        !store.past && actions(session),
        button("Wrap", toggle, { "aria-pressed": String(wraps), title: "Wrap long lines" }),
      ),
    ),
    remark && h("p", { class: `remark ${toneOf(session)}` }, remark),
  ];
}

/** @param {Session} session */
function actions(session) {
  /** @param {string} type */
  const order = (type) => give({ type, session: session.id });
  const question = `Stop ${programOf(session)} in ${session.workspace}? It can be restarted.`;
  return [
    session.state === "limited" && button("Continue", () => order("session.continue")),
    hasEnded(session)
      ? button("Restart", () => order("session.restart"))
      : button("Stop", () => confirm(question) && order("session.stop")),
  ];
}

function absence() {
  const back = h("a", { href: "#/" }, "Back to the fleet");
  if (!chosenId()) return empty("No session to show", "An agent's terminal appears here.");
  return empty(`${chosenId()} ${store.past ? "did not exist then" : "has closed"}`, back);
}
