// Giving a command, and telling the person what has failed.

import { describe, post } from "./api.js";
import { button, byId, fill, h } from "./dom.js";

const NOTICE_MS = 10_000;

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
