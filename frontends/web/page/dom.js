// The only way in which the page makes elements. Strings become text nodes, and never markup.

/**
 * @typedef {{ onclick?: (event: MouseEvent) => void, style?: string }
 *   & Record<string, unknown>} Attributes
 */

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} attributes One that is false, null or undefined is left out.
 * @param {Content[]} content
 */
export function h(tag, { onclick, style, ...attributes }, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.onclick = onclick ?? null;
  // The page's policy refuses a style that is set as an attribute.
  if (style) element.style.cssText = style;
  element.append(...nodes(content));
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page lacks #${id}`);
  return element;
}

/**
 * Gives `parent` this content, keeping what it can, so that focus, a selection and a click that is
 * under way all last. Elements with a `data-key` stand in only for one with the same key.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  const wanted = nodes(content);
  const keys = new Set(wanted.map(identity));
  for (const old of [...parent.childNodes]) if (!keys.has(identity(old))) old.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    let match = next;
    while (match && identity(match) !== identity(node)) match = match.nextSibling;
    if (match) update(match, node);
    if (match && match === next) next = match.nextSibling;
    else parent.insertBefore(match ?? node, next);
  }
  while (next) {
    const spare = next;
    next = next.nextSibling;
    spare.remove();
  }
}

/**
 * @param {Node} old
 * @param {Node} node
 */
function update(old, node) {
  if (!(old instanceof HTMLElement && node instanceof HTMLElement)) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  old.onclick = node.onclick;
  fill(old, ...node.childNodes);
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? "") : ""}`;
}

/**
 * @param {Content} content
 * @returns {Node[]}
 */
function nodes(content) {
  if (Array.isArray(content)) return content.flatMap(nodes);
  if (!content) return [];
  return [typeof content === "string" ? document.createTextNode(content) : content];
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  return h("button", { type: "button", "data-key": label, onclick: action, ...attributes }, label);
}

/**
 * What stands where there is nothing to list.
 * @param {string} title
 * @param {Content[]} advice
 */
export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, advice));
}

/**
 * Changes what a scrolling element holds, and stays at its end if it was there.
 * @param {Element} element
 * @param {() => void} change
 */
export function keepingToEnd(element, change) {
  const wasAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
  change();
  if (wasAtEnd) element.scrollTop = element.scrollHeight;
}

/**
 * A list under a heading, unless it has no items.
 * @param {string} title
 * @param {HTMLElement[]} items
 */
export function group(title, items) {
  const heading = h("h2", {}, title, h("span", { class: "count" }, String(items.length)));
  const attributes = { class: "group", "data-key": title, "aria-label": title };
  return items.length > 0 && h("section", attributes, heading, h("ul", {}, items));
}

/**
 * Buttons for periods of time, of which one is pressed.
 * @param {string[]} periods
 * @param {string} chosen
 * @param {(period: string) => void} choose
 */
export function choices(periods, chosen, choose) {
  const buttons = periods.map((it) =>
    button(it, () => choose(it), { "aria-pressed": String(it === chosen) }),
  );
  return h("span", { class: "choices", role: "group", "aria-label": "Period" }, buttons);
}
