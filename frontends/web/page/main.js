// Starts the page, and draws the part of it that the address names.

import { setToken } from "./api.js";
import { drawConversations } from "./conversations.js";
import { drawCost } from "./cost.js";
import { button, byId, fill, h } from "./dom.js";
import { drawFleet, needingYou } from "./fleet.js";
import { linkTo, route } from "./route.js";
import { showScreen } from "./screen.js";
import { drawSession } from "./session.js";
import { offerShortcuts } from "./shortcuts.js";
import { badge } from "./status.js";
import { changed, connect, onChange, shownFleet, store } from "./store.js";
import { drawTimeline, returnToNow } from "./timeline.js";
import { clock } from "./words.js";

const PAGES = [
  { id: "fleet", title: "Fleet", parts: [drawFleet, drawSession, drawTimeline] },
  { id: "conversations", title: "Conversations", parts: [drawConversations] },
  { id: "cost", title: "Cost", parts: [drawCost] },
];

/** @type {Record<string, string>} */
const TROUBLES = {
  lost: "Cannot reach muster web. This may be out of date; trying again…",
  "no-daemon": "The daemon is away. Agents and their terminals carry on.",
};

function draw() {
  const [name, item] = route();
  const page = PAGES.find((it) => it.id === name) ?? PAGES[0];
  const isOpen = store.link !== "locked" && store.fleet.at !== "";
  const needy = needingYou(store.fleet).length;
  document.title = needy ? `(${needy}) muster` : "muster";
  // A narrow window has room for a list or for one of its items.
  document.body.classList.toggle("has-item", Boolean(item));
  byId("unlock").hidden = store.link !== "locked";
  for (const it of PAGES) byId(`${it.id}-page`).hidden = !isOpen || it !== page;
  const tabs = PAGES.map((it) =>
    h("a", { href: linkTo(it.id), "aria-current": it === page && "page" }, it.title),
  );
  fill(byId("tabs"), isOpen && tabs);
  fill(byId("counts"), isOpen && counts());
  fill(byId("banners"), banners());
  if (!isOpen || page !== PAGES[0]) showScreen(undefined);
  if (isOpen) page.parts.forEach((drawPart) => drawPart());
}

function counts() {
  const agents = shownFleet().sessions.filter((it) => it.agent);
  const needy = needingYou().length;
  return [
    needy > 0 && badge("waiting", `${needy} ${needy === 1 ? "needs" : "need"} you`),
    ["limited", "working", "idle"].map((state) => {
      const count = agents.filter((it) => it.state === state).length;
      return count > 0 && badge(state, `${count} ${state}`);
    }),
  ];
}

function banners() {
  const [trouble, past] = [TROUBLES[store.link], store.past];
  return [
    trouble && h("p", { class: "failed", "data-key": "link" }, trouble),
    past &&
      h(
        "p",
        { class: "past", "data-key": "past" },
        `The fleet as it was at ${clock(past.moment, true)}`,
        button("Back to now", returnToNow),
      ),
  ];
}

/** Takes the token out of the address, and so out of sight and of the browser's history. */
function takeToken() {
  if (!location.hash.startsWith("#token=")) return false;
  setToken(location.hash);
  history.replaceState(null, "", location.pathname);
  return true;
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  const input = /** @type {HTMLInputElement} */ (byId("token"));
  setToken(input.value);
  input.value = "";
  connect();
});
addEventListener("hashchange", () => (takeToken() ? connect() : changed()));
document.addEventListener("visibilitychange", changed);
// Ages move on by themselves.
setInterval(() => document.hidden || changed(), 1000);
onChange(draw);
offerShortcuts();
takeToken();
connect();
