// What a session or a receipt comes down to. Every colour comes with a glyph and a word.

import { h } from "./dom.js";
import { clock, dotted } from "./words.js";

/** @type {Record<string, string>} */
const GLYPHS = { waiting: "!", failed: "✗", limited: "◔", working: "●", idle: "✓", quiet: "○" };

/** @type {Record<string, string>} As `HoldReason::explanation` words them. */
const HOLDS = {
  starting: "the agent is still starting",
  busy: "the agent is working",
  dialog: "a dialog is waiting for your answer",
  draft: "there is a draft in the composer",
  limited: "the agent is at its limit",
  down: "the session has failed and needs a restart",
  unknown: "muster cannot tell whether the screen is ready",
};

/** @param {string} state */
export function toneOfState(state) {
  return state === "starting" ? "working" : state in GLYPHS ? state : "quiet";
}

/** @param {Session} session */
export function toneOf({ state, needs_you }) {
  return needs_you && state !== "failed" && state !== "limited" ? "waiting" : toneOfState(state);
}

/**
 * @param {string} tone
 * @param {string} words
 */
export function badge(tone, words) {
  const glyph = h("span", { "aria-hidden": "true" }, `${GLYPHS[tone]} `);
  return h("span", { class: `badge ${tone}` }, glyph, words);
}

/** @param {Session} session */
export function badgeOf(session) {
  const tone = toneOf(session);
  const word = tone === "waiting" ? "needs you" : session.state.replace("exited", "stopped");
  return badge(tone, session.stopping ? "stopping" : word);
}

/** @param {Session} session */
export function programOf({ agent, command }) {
  return agent ?? command?.[0]?.split("/").pop() ?? "shell";
}

/** @param {Session} session */
export function hasEnded({ state }) {
  return state === "exited" || state === "failed";
}

/**
 * What it has to tell beyond its state.
 * @param {Session} session
 */
export function remarkOn(session) {
  const { state, evidence, limit, problem, exit_code, exit_signal, last_error, prompts } = session;
  if (state === "waiting") return evidence;
  if (state === "failed") {
    if (problem) return [problem.message, ...problem.causes].join(": ");
    return exit_signal ? `Ended by signal ${exit_signal}` : `Exited with ${exit_code}`;
  }
  if (limit) {
    const reset = limit.resets_at && `until ${clock(Date.parse(limit.resets_at))}`;
    return dotted(reset, limit.message);
  }
  const held = session.needs_you && prompts.find((receipt) => receipt.hold);
  return held ? `A prompt is held: ${reasonFor(held)}` : (state === "idle" && last_error) || "";
}

/** @param {Receipt} receipt */
export function reasonFor({ hold, reason }) {
  return HOLDS[hold ?? ""] ?? reason;
}

/** @param {Receipt} receipt */
export function toneOfReceipt({ status, hold }) {
  if (hold && !["starting", "busy", "limited"].includes(hold)) return "waiting";
  if (status === "failed" || status === "unconfirmed") return "failed";
  if (status === "submitted" || status === "answered") return "idle";
  return status === "cancelled" ? "quiet" : "working";
}
