// Replies that are not part of the stream, such as a transcript or the timeline.

import { describe, get } from "./api.js";
import { changed, store } from "./store.js";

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
