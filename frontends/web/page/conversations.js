// Every agent's conversations, those outside muster first, and what was said in one.

import { byId, empty, fill, group, h, keepingToEnd } from "./dom.js";
import { Fetched } from "./fetched.js";
import { linkTo, route } from "./route.js";
import { badge } from "./status.js";
import { changed, now } from "./store.js";
import { age, counted, dollars, dotted, tokens } from "./words.js";

/** @type {Fetched<Listed[]>} */
const list = new Fetched(3000);
/** @type {Fetched<Transcript>} */
const transcript = new Fetched(3000);
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
/** The entries that have been unfolded, by conversation and index. */
const unfolded = new Set();

filter.addEventListener("input", changed);

export function drawConversations() {
  const query = new URLSearchParams({ filter: filter.value });
  const { value, problem } = list.want(`conversations?${query}`, { keepsLast: true });
  const outside = value?.filter((it) => !it.session) ?? [];
  const inside = value?.filter((it) => it.session) ?? [];
  fill(
    byId("conversations"),
    group("Outside the fleet", outside.map(row)),
    group("In the fleet", inside.map(row)),
    !value && empty(problem ?? "Reading transcripts…"),
    value?.length === 0 &&
      (filter.value
        ? empty("None matches")
        : empty("No conversations yet", "Any agent's appear here, whoever started it.")),
  );
  keepingToEnd(byId("transcript"), () => fill(byId("transcript"), chosen()));
}

/** @param {Listed} it */
function row(it) {
  const current = route()[1] === it.conversation && "true";
  const isActive = it.activity !== "idle";
  const link = h(
    "a",
    { class: "row", href: linkTo("conversations", it.conversation), "aria-current": current },
    h(
      "span",
      { class: "line" },
      h("strong", { class: "grow" }, it.title || "Untitled"),
      h("time", { class: "muted" }, age(now() - Date.parse(it.last_activity))),
    ),
    h(
      "span",
      { class: "line" },
      isActive &&
        (it.activity === "waiting" ? badge("idle", "answered") : badge("working", it.activity)),
      h("span", { class: "grow muted" }, dotted(it.agent, it.profile, it.cwd?.split("/").pop())),
      it.cost_usd !== null && h("span", { class: "muted" }, dollars(it.cost_usd)),
    ),
  );
  return h("li", { class: "workspace", "data-key": `${it.profile} ${it.conversation}` }, link);
}

function chosen() {
  const [, id, before] = route();
  if (!id) return empty("Choose a conversation", "Its transcript appears here.");
  const query = before ? `?${new URLSearchParams({ before })}` : "";
  const { value, problem } = transcript.want(`conversations/${encodeURIComponent(id)}${query}`);
  const back = h("a", { class: "back", href: "#/conversations", "aria-label": "Back" }, "‹");
  if (!value) return [back, empty(problem ?? "Reading…")];
  const { about, first, entries } = value;
  const details = dotted(
    about.agent,
    about.model,
    counted(about.messages, "message"),
    `${tokens(about.tokens)} tokens`,
    about.cost_usd !== null && dollars(about.cost_usd),
    about.cwd,
  );
  const earlier = linkTo("conversations", id, String(first));
  return [
    h(
      "header",
      {},
      h(
        "div",
        { class: "line" },
        back,
        h("h2", { class: "grow" }, about.title || "Untitled"),
        about.session && h("a", { href: linkTo("session", about.session) }, "Terminal"),
      ),
      h("p", { class: "remark" }, details),
    ),
    first > 0 && h("a", { class: "more", href: earlier }, "Earlier"),
    entries.map((entry, index) => said(entry, `${id} ${first + index}`)),
    before && h("a", { class: "more", href: linkTo("conversations", id) }, "Latest"),
  ];
}

/**
 * @param {Said} entry
 * @param {string} key
 */
function said({ role, tool, text }, key) {
  if (role === "user" || role === "assistant") {
    const speaker = h("strong", {}, role === "user" ? "You" : "Agent");
    return h("article", { class: role, "data-key": key }, speaker, h("p", {}, text));
  }
  const isOpen = unfolded.has(key);
  const onclick = () => {
    if (!unfolded.delete(key)) unfolded.add(key);
    changed();
  };
  const name = role === "tool_call" && tool ? tool : role.replace("tool_", "");
  const summary = h(
    "button",
    { class: "line", "aria-expanded": String(isOpen), onclick },
    h("strong", {}, name),
    !isOpen && h("span", { class: "grow" }, text.slice(0, 200)),
  );
  return h("article", { class: "aside", "data-key": key }, summary, isOpen && h("pre", {}, text));
}
