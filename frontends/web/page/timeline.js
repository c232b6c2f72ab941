// How each agent spent its time, and the scrubber that shows the fleet at any moment of it.

import { get } from "./api.js";
import { complain } from "./commands.js";
import { byId, choices, fill, h } from "./dom.js";
import { Fetched } from "./fetched.js";
import { linkTo } from "./route.js";
import { badge, toneOfState } from "./status.js";
import { changed, now, store } from "./store.js";
import { age, byName, clock, dotted } from "./words.js";

const PERIODS = ["15m", "1h", "8h", "24h", "7d"];
const COUNTED = ["working", "waiting", "limited"];
const STEPS = 500;

/** @type {Fetched<Timeline>} */
const timeline = new Fetched(1000);
const scrubber = /** @type {HTMLInputElement} */ (byId("scrubber"));
let period = "1h";
/** What the lanes span. It stands still while the past shows. */
let range = { since: 0, until: 1 };
/** @type {number | null} The moment that the scrubber is at, unless that is now. */
let wanted = null;
let isSeeking = false;

export function drawTimeline() {
  const { value, problem } = wanted ? timeline : timeline.want(`timeline?since=${period}`);
  if (value && !wanted) range = { since: Date.parse(value.since), until: now() };
  const lanes = (value?.lanes ?? []).filter((it) => it.agent);
  lanes.sort((a, b) => byName(a.workspace, b.workspace));
  const nothing = problem ?? (value ? `No agent ran in the last ${period}.` : "Loading…");
  fill(byId("timeline-head"), head());
  fill(byId("lanes"), lanes.length ? lanes.map(lane) : h("p", { class: "muted" }, nothing));
  const hasSeconds = range.until - range.since < 600_000;
  const ticks = [0, 0.5, 1].map((part) => h("span", {}, clock(timeAt(part), hasSeconds)));
  fill(byId("axis"), value && ticks);
  scrubber.ariaValueText = wanted ? clock(wanted, true) : "Now";
  scrubber.value = String(wanted ? STEPS * partAt(wanted) : STEPS);
  fill(byId("moment"), scrubber.ariaValueText);
}

export function returnToNow() {
  wanted = store.past = null;
  changed();
}

scrubber.addEventListener("input", () => seek(scrubber.valueAsNumber / STEPS));

/** @param {number} part Of the range, from 0 to 1. */
async function seek(part) {
  if (part >= 1 || !timeline.value) return returnToNow();
  wanted = timeAt(part);
  changed();
  if (isSeeking) return;
  isSeeking = true;
  try {
    // One request at a time, and then one more for wherever the scrubber has got to.
    while (wanted && wanted !== store.past?.moment) {
      /** @type {number} */
      const moment = wanted;
      const fleet = await get(`view?at=${new Date(moment).toISOString()}`);
      if (wanted) store.past = { moment, fleet };
      changed();
    }
  } catch (error) {
    complain(error);
    returnToNow();
  }
  isSeeking = false;
}

/** @param {number} part */
function timeAt(part) {
  return Math.round(range.since + part * (range.until - range.since));
}

/** @param {number} time */
function partAt(time) {
  return (time - range.since) / Math.max(1, range.until - range.since);
}

function head() {
  const periods = choices(PERIODS, period, (choice) => {
    period = choice;
    returnToNow();
  });
  const legend = COUNTED.map((state) => badge(state, state));
  return [h("h2", {}, "Timeline"), h("span", { class: "grow legend" }, legend), periods];
}

/** @param {Lane} it */
function lane({ session, workspace, agent, spans }) {
  const stretches = spans.map(({ state, since, until }) => {
    return { state, start: Date.parse(since), end: until ? Date.parse(until) : range.until };
  });
  const totals = COUNTED.map((state) => {
    const own = stretches.filter((it) => it.state === state);
    return { state, ms: own.reduce((sum, it) => sum + it.end - it.start, 0) };
  }).filter((it) => it.ms >= 1000);
  const bars = stretches.map(({ state, start, end }) => {
    const [left, right] = [100 * partAt(start), 100 * partAt(end)];
    return h("span", {
      class: state === "starting" ? "quiet" : toneOfState(state),
      style: `left:${left.toFixed(2)}%;width:${(right - left).toFixed(2)}%`,
      title: `${state} for ${age(end - start)} from ${clock(start)}`,
    });
  });
  /** @param {MouseEvent} event */
  const onclick = ({ currentTarget, clientX }) => {
    const { left, width } = /** @type {Element} */ (currentTarget).getBoundingClientRect();
    seek((clientX - left) / width);
  };
  const summary = dotted(...totals.map(({ state, ms }) => `${state} ${age(ms)}`)) || "at rest";
  const needle = wanted !== null && h("i", { style: `left:${100 * partAt(wanted)}%` });
  const sums = totals.map(({ state, ms }) => badge(state, age(ms)));
  return h(
    "div",
    { class: "lane", "data-key": session },
    h(
      "a",
      { href: linkTo("session", session), title: dotted(workspace, agent, session) },
      workspace,
    ),
    h("div", { class: "track", role: "img", "aria-label": summary, onclick }, bars, needle),
    h("span", { class: "totals", title: summary, "aria-hidden": "true" }, sums),
  );
}
