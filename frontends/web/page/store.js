// What the page knows of the fleet, kept up to date across breaks.

import { Refusal, follow, get, post } from "./api.js";
import { byId, button, fill, h } from "./dom.js";

const NOTICE_MS = 10_000;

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

/** The parts of the address after `#/`. */
export function route() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** @param {string[]} parts */
export function linkTo(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function connect() {
  /** @param {Partial<typeof store>} news */
  const learn = (news) => {
    Object.assign(store, news, { news: store.news + 1 });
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

/**
 * A reply that is fetched while it is being drawn: at once for a new path, and again after news,
 * but no more often than every `pauseMs`.
 * @template T
 */
export class Fetched {
  /** @type {T | undefined} */
  value;
  /** @type {string | undefined} */
  problem;
  #path = "";
  #news = -1;
  #isBusy = false;
  #isResting = false;
  #pauseMs;

  /** @param {number} pauseMs */
  constructor(pauseMs) {
    this.#pauseMs = pauseMs;
  }

  /**
   * @param {string} path
   * @param {{ keepsLast?: boolean }} options Whether the last path's reply shows meanwhile.
   */
  want(path, { keepsLast = false } = {}) {
    const isNew = path !== this.#path;
    if (isNew && !keepsLast) this.value = this.problem = undefined;
    const isStale = this.#news !== store.news && !this.#isResting && !document.hidden;
    // Transcripts need no daemon, and whatever does is better refused than left loading.
    const canAsk = store.link === "live" || (isNew && store.link === "no-daemon");
    if ((isNew || isStale) && !this.#isBusy && canAsk) this.#fetch(path);
    return this;
  }

  /** @param {string} path */
  async #fetch(path) {
    [this.#path, this.#news, this.#isBusy, this.#isResting] = [path, store.news, true, true];
    try {
      [this.value, this.problem] = [await get(path), undefined];
    } catch (error) {
      [this.value, this.problem] = [undefined, describe(error)];
    }
    this.#isBusy = false;
    changed();
    setTimeout(() => {
      this.#isResting = false;
      changed();
    }, this.#pauseMs);
  }
}

/**
 * Gives a command, and tells the person if it is refused.
 * @param {object} command
 * @param {string} key Under which it is safe to give it again.
 */
export function give(command, key = crypto.randomUUID()) {
  return post("commands", command, { "idempotency-key": key }).catch(complain);
}

/** @param {unknown} error */
export function complain(error) {
  const notice = h("p", {}, h("span", {}, describe(error)));
  notice.append(button("Dismiss", () => notice.remove()));
  fill(byId("notice"));
  byId("notice").append(notice);
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
