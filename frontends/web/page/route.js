// The address, which says what the page shows.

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
