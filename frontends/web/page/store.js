// What the page knows of the fleet, kept up to date across breaks.

import { Refusal, follow } from "./api.js";

export const store = {
  /** @type {"connecting" | "live" | "no-daemon" | "lost" | "locked"} */
  link: "connecting",
  /** @type {Fleet} */
  fleet: { at: "", workspaces: [], sessions: [], tasks: [] },
  /** @type {{ moment: number, fleet: Fleet } | null} What shows in place of the present. */
  past: null,
  /** Goes up with each record, and each new start of the stream. */
  news: 0,
  /** How far the server's clock is ahead of this one. */
  skew: 0,
};

const changes = new EventTarget();
let isDue = false;
let disconnect = () => {};

/** @param {() => void} draw */
export function onChange(draw) {
  changes.addEventListener("change", draw);
}

/** Has the page drawn again, once for all that changes meanwhile. */
export function changed() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    changes.dispatchEvent(new Event("change"));
  });
}

export function shownFleet() {
  return store.past?.fleet ?? store.fleet;
}

export function now() {
  return Date.now() + store.skew;
}

export function shownMoment() {
  return store.past?.moment ?? now();
}

export function connect() {
  /** @param {Partial<typeof store>} facts */
  const learn = (facts) => {
    Object.assign(store, facts, { news: store.news + 1 });
    changed();
  };
  disconnect();
  disconnect = follow(
    "events",
    {
      snapshot: (fleet) => learn({ fleet, link: "live", skew: Date.parse(fleet.at) - Date.now() }),
      daemon: ({ running }) => learn({ link: running ? "live" : "no-daemon" }),
      record: () => learn({}),
      update: ({ changes }) => learn({ fleet: changes.reduce(applied, store.fleet) }),
    },
    (error) => {
      learn({ link: error instanceof Refusal && error.status === 401 ? "locked" : "lost" });
      return store.link !== "locked";
    },
  );
}

/**
 * @param {Fleet} fleet
 * @param {Change} change
 * @returns {Fleet}
 */
function applied(fleet, change) {
  switch (change.type) {
    case "workspace":
    case "workspace_gone": {
      const others = fleet.workspaces.filter((it) => it.workspace !== change.workspace);
      return { ...fleet, workspaces: change.type === "workspace" ? [...others, change] : others };
    }
    case "session":
      return {
        ...fleet,
        sessions: [...fleet.sessions.filter((it) => it.id !== change.id), change],
      };
    case "session_gone":
      return { ...fleet, sessions: fleet.sessions.filter((it) => it.id !== change.session) };
    case "task":
    case "task_gone": {
      const others = fleet.tasks.filter((it) => it.task !== change.task);
      return { ...fleet, tasks: change.type === "task" ? [...others, change] : others };
    }
    default:
      return fleet;
  }
}
