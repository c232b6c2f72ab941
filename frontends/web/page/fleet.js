// The list: who needs you, and then every workspace.

import { give } from "./commands.js";
import { button, byId, empty, fill, group, h } from "./dom.js";
import { linkTo, route } from "./route.js";
import { badge, badgeOf, programOf, remarkOn, toneOf } from "./status.js";
import { shownFleet, shownMoment, store } from "./store.js";
import { age, byName, dotted } from "./words.js";

/** The first session to show, kept so that a terminal never changes under someone's fingers. */
let fallback = "";

/** Longest waiting first. */
export function needingYou(fleet = shownFleet()) {
  return fleet.sessions.filter((it) => it.needs_you).sort((a, b) => byName(a.since, b.since));
}

/** In the order of the list. */
export function listedSessions() {
  return workspaces().flatMap(sessionsOf);
}

export function chosenId() {
  const [page, id] = route();
  if (page === "session" && id) return id;
  if (!store.fleet.sessions.some((it) => it.id === fallback)) {
    fallback = (needingYou()[0] ?? listedSessions()[0])?.id ?? "";
  }
  return fallback;
}

export function drawFleet() {
  const [needy, all] = [needingYou(), workspaces()];
  const parked = all.filter((it) => it.state === "parked");
  const active = all.filter((it) => it.state !== "parked");
  const start = h("code", {}, 'muster new --prompt "…"');
  fill(
    byId("fleet"),
    group("Needs you", needy.map(card)),
    group("Fleet", active.map(entry)),
    group("Parked", parked.map(entry)),
    all.length === 0 &&
      (store.past
        ? empty("No workspaces then")
        : empty("No workspaces yet", "Run ", start, " in a repository, and it appears here.")),
  );
}

function workspaces() {
  return shownFleet()
    .workspaces.filter((it) => it.state !== "archived")
    .sort((a, b) => Number(b.pinned) - Number(a.pinned) || byName(a.workspace, b.workspace));
}

/** @param {Workspace} workspace */
function sessionsOf({ workspace }) {
  const own = shownFleet().sessions.filter((it) => it.workspace === workspace);
  return own.sort((a, b) => byName(a.id, b.id));
}

/** @param {Session} session */
function card(session) {
  const link = h(
    "a",
    { class: `card ${toneOf(session)}`, href: linkTo("session", session.id) },
    h("span", { class: "line" }, h("strong", { class: "grow" }, session.workspace), since(session)),
    h("span", { class: "question" }, remarkOn(session) || `${programOf(session)} is waiting`),
  );
  return h("li", { "data-key": session.id }, link);
}

/** @param {Workspace} workspace */
function entry(workspace) {
  const sessions = sessionsOf(workspace);
  const [repository, name] = workspace.workspace.split(/(?<=^[^/]*\/)/);
  const title = h("h3", { class: "grow" }, h("span", { class: "muted" }, repository), name);
  const state = workspace.state === "live" ? "no session" : workspace.state;
  const canResume = !store.past && (workspace.state === "parked" || workspace.missing);
  const resume = () => give({ type: "workspace.resume", workspace: workspace.workspace });
  const task = shownFleet().tasks.find((it) => it.task === workspace.task);
  return h(
    "li",
    { class: "workspace", "data-key": workspace.workspace },
    h(
      "div",
      { class: "line" },
      title,
      workspace.token && h("span", { class: "muted" }, workspace.token),
      workspace.missing && badge("failed", "folder is gone"),
      canResume ? button("Resume", resume) : sessions.length === 0 && badge("quiet", state),
    ),
    task && h("p", { class: "remark" }, `${task.task.replace(/.*#/, "#")} ${task.title}`),
    sessions.map(row),
  );
}

/** @param {Session} session */
function row(session) {
  const remark = !session.needs_you && remarkOn(session);
  const current = session.id === chosenId() && "true";
  const name = h("span", { class: "grow muted" }, dotted(programOf(session), session.id));
  return h(
    "a",
    {
      class: "row",
      href: linkTo("session", session.id),
      "data-key": session.id,
      "aria-current": current,
    },
    h("span", { class: "line" }, badgeOf(session), name, since(session)),
    remark && h("span", { class: "remark" }, remark),
  );
}

/** @param {Session} session */
function since(session) {
  const lasted = age(shownMoment() - Date.parse(session.since));
  return h("time", { class: "muted", datetime: session.since }, lasted);
}
