/** Building elements. Text only ever becomes a text node, so that data stays data. */

const SVG = "http://www.w3.org/2000/svg";
const PAGE = "M14 3H6v18h13V8zM14 3v5h5";
const GLYPHS = {
  play: "M7 4.5v15l12-7.5z",
  stop: "M6 6h12v12H6z",
  resume: "M5 5v14M9.5 5v14l10.5-7z",
  undo: "M9 5L4 10l5 5M4 10h10c8 0 8 10 0 10h-3",
  redo: "M15 5l5 5-5 5M20 10H10c-8 0-8 10 0 10h3",
  tidy: "M3 9.5h5v5H3zM16 3.5h5v5h-5zM16 15.5h5v5h-5zM8 12h4M16 6h-4v12h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M9.5 9.5h5v5h-5z",
  full: "M14 4h6v6M20 4l-6.5 6.5M10 20H4v-6M4 20l6.5-6.5",
  export: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 16v4h16v-4",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
  up: "M6 14.5l6-6 6 6",
  down: "M6 9.5l6 6 6-6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  refresh: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  folder: "M3 5h6l2 3h10v11H3z",
  file: PAGE,
  key: "M3 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 12h10v4M17 12v3",
  wand: "M4 20L15 9M17 3v4M15 5h4M20 10v3M18.5 11.5h3M10 3v3M8.5 4.5h3",
  filter: "M3.5 5h17L14 13v6l-4 2v-8z",
  side: "M3.5 5h17v14h-17zM9.5 5v14",
  help: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M9.5 9.5c0-3.5 5-3.5 5 0 0 2-2.5 2-2.5 4M12 17v.1",
  bolt: "M13 3L5 14h6l-1 7 8-11h-6z",
};

/**
 * @param {string} selector a tag and its classes, such as `button.primary`; each class gets the prefix `tj-`
 * @param {Record<string, any>} [properties] `onclick` adds a listener, and a name with a dash is an attribute
 * @param {...any} children nodes, text or lists of them; null and false are left out
 * @returns {any}
 */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.className = classes.map((name) => `tj-${name}`).join(" ");
  fill(element, ...children);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** @param {Element} element @param {...any} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
}

/** @param {string} tag @param {Record<string, any>} attributes @param {...Element} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} glyph a name from GLYPHS, or a path */
export function icon(glyph) {
  const path = svg("path", { d: GLYPHS[glyph] ?? glyph });
  return svg("svg", { viewBox: "0 0 24 24", class: "tj-icon", "aria-hidden": "true" }, path);
}

/** @param {{colour: string, drawing: string}} look */
export function tile({ colour, drawing }) {
  return h("span.tile", { style: `background:${colour}` }, icon(drawing));
}

/** A button that shows only a glyph. @param {string} glyph @param {string} title @param {(event: any) => any} onclick */
export function tool(glyph, title, onclick) {
  return h("button.tool", { title, "aria-label": title.replace(/ \(.*/, ""), onclick }, icon(glyph));
}

/** @param {{message: string, hint?: string, line?: number}} problem */
export function problemBox({ message, hint, line }) {
  const place = line && h("span.line", {}, `line ${line}`);
  return h(".problem", { role: "alert" }, place, h("span", {}, message), hint && h("span.hint", {}, hint));
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
export function compact(count) {
  return count.toLocaleString("en", count < 100000 ? {} : { notation: "compact", maximumFractionDigits: 1 });
}

/** @param {() => any} action @param {number} milliseconds */
export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Gives a function that starts a turn. The function which that returns says whether the turn is still the latest. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

/** Works on pages that are not served over https too. @param {string} text */
export function copyText(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("copy", put, true);
  document.execCommand("copy");
  window.removeEventListener("copy", put, true);
}

/**
 * Draws a container again, keeping the focus, any unsent typing and the scroll positions of its `data-key` elements.
 * @param {HTMLElement} container @param {...any} children
 */
export function redraw(container, ...children) {
  const keyed = () => [...container.querySelectorAll("[data-key]")];
  const scrolls = new Map(keyed().map((element) => [element.dataset.key, element.scrollTop]));
  const active = container.contains(document.activeElement) ? document.activeElement : null;
  const typing = active?.dataset.dirty ? active.value : null;
  // Removing a field that is being typed in would send its half-typed value.
  if (active) active.dataset.leaving = "true";
  fill(container, ...children);
  for (const element of keyed()) element.scrollTop = scrolls.get(element.dataset.key) ?? 0;
  if (!active) return;
  const twin = keyed().find((element) => element.dataset.key === active.dataset.key);
  (twin ?? container.closest(".tj-root")).focus({ preventScroll: true });
  if (twin && typing !== null) {
    twin.value = typing;
    twin.dataset.dirty = "true";
  }
  if (twin && typeof active.selectionStart === "number")
    twin.setSelectionRange(active.selectionStart, active.selectionEnd);
}

/**
 * A text field that sends its value on Enter and on leaving, and takes it back on Escape.
 * @param {string} selector @param {Record<string, any>} properties @param {(value: string) => any} send
 */
export function field(selector, properties, send) {
  let sent = properties.value ?? "";
  const input = h(selector, { spellcheck: false, autocomplete: "off", ...properties });
  const commit = () => {
    if (input.dataset.leaving) return;
    delete input.dataset.dirty;
    if (input.value === sent) return;
    sent = input.value;
    send(sent);
  };
  input.addEventListener("input", () => {
    input.dataset.dirty = "true";
  });
  input.addEventListener("change", commit);
  input.addEventListener("blur", commit);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (input.tagName === "INPUT" || event.ctrlKey || event.metaKey)) commit();
    if (event.key === "Escape") input.value = sent;
  });
  return input;
}

/** @param {Record<string, any>} properties @param {[string, string][]} choices @param {(value: string) => any} send */
export function select(properties, choices, send) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  return h("select", { ...properties, onchange: (event) => send(event.target.value) }, options);
}
