// Numbers and times, as people say them.

const DAY_MS = 86_400_000;

/**
 * A duration in its largest whole unit.
 * @param {number} ms
 */
export function age(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return ms < DAY_MS ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(ms / DAY_MS)}d`;
}

/**
 * A time of day, with its date unless that is today.
 * @param {number} time
 */
export function clock(time, hasSeconds = false) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    ...(isToday ? {} : { month: "short", day: "numeric" }),
    ...(hasSeconds ? { second: "2-digit" } : {}),
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {(string | false | null | undefined)[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/**
 * @param {string} one
 * @param {string} other
 */
export function byName(one, other) {
  return one.localeCompare(other, undefined, { numeric: true });
}

/** @param {number | null} usd Null where no price is known, which is not the same as free. */
export function dollars(usd) {
  if (usd === null) return "no price";
  return usd > 0 && usd < 0.005 ? "<$0.01" : `$${usd.toFixed(2)}`;
}

/** @param {Tokens} counts */
export function tokens({ input, output, cache_read, cache_write }) {
  const total = input + output + cache_read + cache_write;
  return total.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}
