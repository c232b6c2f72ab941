// One terminal's screen: live, or from its recording.

import { Refusal, describe, follow } from "./api.js";
import { byId, fill, h, keepingToEnd } from "./dom.js";
import { Fetched } from "./fetched.js";
import { store } from "./store.js";

/** @type {Fetched<Picture>} */
const recorded = new Fetched(60_000);
/** @type {HTMLElement[]} */
let rows = [];
/** What is being shown: a run's terminal, a recorded picture, or a reason. */
let source = /** @type {unknown} */ (null);
let stop = () => {};

/** @param {Session | undefined} session */
export function showScreen(session) {
  if (session && store.past) {
    const at = new Date(store.past.moment).toISOString();
    const path = `sessions/${session.id}/screen?at=${at}`;
    const { value, problem } = recorded.want(path, { keepsLast: true });
    if (!turnTo(value ?? problem)) return;
    if (value) paint(value);
    else explain(problem ?? "");
  } else if (session?.state === "starting" && session.pid === null) {
    if (turnTo("starting")) explain("Starting…");
  } else if (turnTo(session?.terminal) && session) {
    explain("");
    stop = follow(`sessions/${session.id}/screens`, { screen: paint }, (error) => {
      const isRefused = error instanceof Refusal && error.status !== 0;
      if (isRefused) explain(describe(error));
      return error !== undefined && !isRefused;
    });
  }
}

/** @param {unknown} next */
function turnTo(next) {
  if (next === source) return false;
  stop();
  source = next;
  return true;
}

/** @param {string} words */
function explain(words) {
  rows = [];
  fill(byId("screen"), h("p", { class: "empty" }, words));
}

/** @param {Picture} picture */
function paint({ columns, height, rows: changed, cursor }) {
  const screen = byId("screen");
  keepingToEnd(byId("terminal"), () => {
    if (rows.length !== height) {
      rows = Array.from({ length: height }, () => h("div", {}));
      screen.replaceChildren(...rows);
    }
    screen.style.setProperty("--columns", String(columns));
    for (const { index, runs } of changed) {
      const text = runs.map((run) => run.text).join("");
      rows[index].className = runs.length === 0 ? "blank" : /[─━═╌]{20}/.test(text) ? "rule" : "";
      fill(rows[index], runs.map(span));
    }
    rows.forEach((row, index) => row.toggleAttribute("data-cursor", index === cursor?.[0]));
    screen.style.setProperty("--cursor", String(cursor?.[1] ?? 0));
  });
}

/** @param {Run} run */
function span({ text, fg, bg, styles = [] }) {
  let [color, background] = [cssColor(fg), cssColor(bg)];
  if (styles.includes("inverse")) {
    [color, background] = [background ?? "var(--screen)", color ?? "var(--screen-ink)"];
  }
  const style = `${color ? `color:${color};` : ""}${background ? `background:${background}` : ""}`;
  return h("span", { style, class: styles.join(" ") || null }, text);
}

/** @param {Ink | undefined} ink */
function cssColor(ink) {
  if (ink === undefined) return undefined;
  if (Array.isArray(ink)) return `rgb(${ink.join(" ")})`;
  if (ink < 16) return `var(--ansi-${ink})`;
  // The rest of the palette is a cube of 6 levels a side, and then 24 greys.
  const levels = [36, 6, 1].map((place) => {
    const level = Math.floor((ink - 16) / place) % 6;
    return ink >= 232 ? 8 + 10 * (ink - 232) : level && 55 + 40 * level;
  });
  return `rgb(${levels.join(" ")})`;
}
