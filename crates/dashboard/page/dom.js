// Elements are made from text alone, so that no name or value can become markup.

/**
 * @param {string} name A tag, and its classes after dots.
 * @param {...(Node | string | null | false | undefined)} children
 * @returns {HTMLElement}
 */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.filter(Boolean));
  return element;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => document.getElementById(id);

/**
 * A button that keeps the focus when it is drawn again, by its `key`.
 * @param {string} classes
 * @param {string} key
 * @param {() => void} press
 * @param {...(Node | string | null | false | undefined)} children
 */
export function button(classes, key, press, ...children) {
  const element = make(`button.${classes}`, ...children);
  element.type = "button";
  element.dataset.key = key;
  element.addEventListener("click", press);
  return element;
}

/**
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
export function refill(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children);
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Shows what a message has between backticks as code. @type {(text: string) => (Node | string)[]} */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? make("code", part) : part));

/** @type {(object?: {namespace: string, name: string}) => string} */
export const nameOf = (object) => (object ? [object.namespace, object.name].filter(Boolean).join("/") : "");

/** @type {(object?: {kind: string, namespace: string, name: string}) => string} */
export const idOf = (object) => (object ? `${object.kind} ${nameOf(object)}` : "");

/** @param {{object?: object, field: string, file?: string, line?: number} | null} source */
export function placeOf(source) {
  const line = source?.file && `${source.file}:${source.line}`;
  return [idOf(source?.object), source?.field, line].filter(Boolean).join(" · ");
}

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
