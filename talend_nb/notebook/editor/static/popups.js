/** Menus and small dialogs, which open inside the editor so that they show in full screen too. */

import { fill, h, icon, tile } from "./dom.js";

/**
 * @typedef {import("./app.js").App} App
 * @typedef {Element | {clientX: number, clientY: number}} Anchor
 * @typedef {{label: string, note?: string, glyph?: string, look?: any, action?: () => any, disabled?: boolean}} Item
 */

/** @param {App} app @param {HTMLElement} element @param {Anchor} anchor */
export function position(app, element, anchor) {
  const frame = app.root.getBoundingClientRect();
  const box = anchor instanceof Element ? anchor.getBoundingClientRect() : null;
  const [x, top, bottom] = box
    ? [box.left, box.top - 3, box.bottom + 3]
    : [anchor.clientX, anchor.clientY, anchor.clientY];
  const floor = Math.min(frame.bottom, window.innerHeight) - 4;
  const y = bottom + element.offsetHeight > floor ? top - element.offsetHeight : bottom;
  element.style.left = `${Math.max(4, Math.min(x - frame.left, frame.width - element.offsetWidth - 6))}px`;
  element.style.top = `${Math.max(4, y - frame.top)}px`;
}

/** Escape or a click elsewhere closes it. @param {App} app @param {Anchor} anchor @returns {() => void} its closer */
export function popup(app, anchor, ...children) {
  const element = h(".popup", { role: "dialog", tabIndex: -1 }, ...children);
  const open = new AbortController();
  const before = document.activeElement;
  const close = () => {
    if (open.signal.aborted) return;
    open.abort();
    const focused = element.contains(document.activeElement);
    element.remove();
    if (focused) (app.root.contains(before) ? before : app.root).focus({ preventScroll: true });
  };
  const outside = (event) => element.contains(event.target) || close();
  window.addEventListener("pointerdown", outside, { capture: true, signal: open.signal });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    close();
  });
  app.layer.append(element);
  position(app, element, anchor);
  (element.querySelector("input, textarea, button:enabled") ?? element).focus({ preventScroll: true });
  return close;
}

/** @param {Item} item @param {() => void} close */
function entry({ label, note, glyph, look, action, disabled }, close) {
  const onclick = () => {
    close();
    action();
  };
  const parts = [
    look && tile(look),
    glyph && icon(glyph),
    h("span.label", {}, label),
    note && h("span.note", {}, note),
  ];
  return h("button.item", { role: "menuitem", disabled, onclick }, parts);
}

/** @param {App} app @param {Anchor} anchor @param {(Item | Element | string | false)[]} items a string is a heading */
export function menu(app, anchor, items) {
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const buttons = [...list.querySelectorAll("button:enabled")];
    buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length)?.focus();
  };
  const shown = items.filter(Boolean).map((item) => {
    if (typeof item === "string") return h(item === "-" ? "hr" : ".heading", {}, item !== "-" && item);
    return item instanceof Element ? item : entry(item, () => close());
  });
  const list = h(".menu", { role: "menu", onkeydown }, shown);
  const close = popup(app, anchor, list);
}

/**
 * A menu with a search field.
 * @param {App} app @param {Anchor} anchor @param {{placeholder: string, value?: string}} properties
 * @param {(text: string) => Item[] | Promise<Item[]>} find
 */
export function chooser(app, anchor, properties, find) {
  const list = h(".menu.choices", { role: "menu" });
  let chosen = 0;
  let searching;
  const mark = () => {
    for (const [index, button] of [...list.children].entries()) button.classList.toggle("tj-chosen", index === chosen);
  };
  const search = async () => {
    const text = input.value;
    const items = await find(text);
    if (text !== input.value) return;
    chosen = 0;
    fill(list, items.length ? items.map((item) => entry(item, close)) : h(".heading", {}, "Nothing matches"));
    mark();
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      chosen = (chosen + step + list.children.length) % list.children.length;
      mark();
      list.children[chosen].scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") searching.then(() => list.children[chosen].click());
    else return;
    event.preventDefault();
  };
  const oninput = () => {
    searching = search();
  };
  const input = h("input", {
    ...properties,
    "aria-label": properties.placeholder,
    spellcheck: false,
    oninput,
    onkeydown,
  });
  const close = popup(app, anchor, input, list);
  list.style.height = "auto"; // it was placed at its full height, so that it never jumps
  oninput();
  return { fit: () => searching.then(() => position(app, input.parentElement, anchor)) };
}

/**
 * Asks for one line of text.
 * @param {App} app @param {Anchor} anchor @param {{title: string, value?: string, verb: string, note?: string}} words
 * @param {(text: string) => any} done
 */
export function prompt(app, anchor, { title, value = "", verb, note }, done) {
  const input = h("input", { value, spellcheck: false, "aria-label": title });
  const onsubmit = (event) => {
    event.preventDefault();
    close();
    if (input.value.trim()) done(input.value.trim());
  };
  const row = h(".row", {}, input, h("button.button.primary", {}, verb));
  const close = popup(app, anchor, h("form.ask", { onsubmit }, h("b", {}, title), row, note && h(".help", {}, note)));
  input.select();
}
