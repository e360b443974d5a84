/** The keyboard. While the editor has the focus, the notebook's shortcuts must not fire: `d d` would delete the cell. */

import { configure, contextMenu, copy, linkTo, quickAdd, remove, rename, toggle } from "./actions.js";
import { start } from "./toolbar.js";

const SUPPRESS = "data-lm-suppress-shortcuts";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {import("./app.js").App} app */
export function attachKeys(app) {
  const { root, signal } = app;
  root.setAttribute(SUPPRESS, "true");
  const allowSaving = (event) => root.toggleAttribute(SUPPRESS, chord(event) !== "Ctrl+s");
  window.addEventListener("keydown", allowSaving, { signal, capture: true });
  // JupyterLab cancels Enter in any field that is inside a cell.
  root.addEventListener("beforeinput", (event) => event.stopPropagation(), { signal, capture: true });
  keepFocus(app);
  const onKey = (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (typing && event.key === "Escape") app.focus();
    const action = !typing && (everywhere(app, event) ?? (event.target === root && onCanvas(app, event)));
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  root.addEventListener("keydown", onKey, { signal });
  const onPaste = (event) => {
    if (document.activeElement !== root) return;
    event.preventDefault();
    event.stopPropagation();
    app.edit("paste", { text: event.clipboardData.getData("text/plain") || app.clipboard || "" });
  };
  window.addEventListener("paste", onPaste, { signal, capture: true });
}

/** When what has the focus is drawn anew, the next key must not go to the notebook. @param {import("./app.js").App} app */
function keepFocus(app) {
  const { root, signal } = app;
  let focused;
  const note = ({ target }) => {
    focused = root.contains(target) ? target : undefined;
  };
  window.addEventListener("focusin", note, { signal, capture: true });
  const changes = new MutationObserver(() => focused && !root.contains(focused) && app.focus());
  changes.observe(root, { childList: true, subtree: true });
  signal.addEventListener("abort", () => changes.disconnect());
}

/** @param {KeyboardEvent} event */
function chord({ ctrlKey, metaKey, key }) {
  return ctrlKey || metaKey ? `Ctrl+${key?.length === 1 ? key.toLowerCase() : key}` : key;
}

/** @param {import("./app.js").App} app @param {KeyboardEvent} event */
function everywhere(app, event) {
  return {
    "Ctrl+z": () => app.edit(event.shiftKey ? "redo" : "undo"),
    "Ctrl+y": () => app.edit("redo"),
    "Ctrl+Enter": () => app.running || start(app),
    F6: () => app.running || start(app),
  }[chord(event)];
}

/** @param {import("./app.js").App} app @param {KeyboardEvent} event */
function onCanvas(app, event) {
  const { canvas } = app;
  const { nodes } = canvas.selected();
  const withOne = (action) => () => nodes.length === 1 && action(app, nodes[0]);
  if (ARROWS[event.key]) return () => (event.shiftKey ? nudge : step)(app, nodes, ARROWS[event.key]);
  const action = {
    Delete: () => remove(app),
    Backspace: () => remove(app),
    Enter: withOne(configure),
    F2: withOne(rename),
    ">": withOne(linkTo),
    Escape: () => (canvas.cy.$(":selected").nonempty() ? canvas.select([]) : app.root.closest(".jp-Cell")?.focus()),
    ContextMenu: () => contextMenu(app),
    "Ctrl+a": () => canvas.cy.$(".component").select(),
    "Ctrl+c": getSelection().isCollapsed ? () => copy(app) : undefined,
    "Ctrl+x": () => copy(app, "cut"),
    "Ctrl+d": () => copy(app, "duplicate"),
    "Ctrl+/": () => toggle(app),
    "+": () => canvas.zoom(1.25),
    "-": () => canvas.zoom(1 / 1.25),
    0: () => canvas.fit(),
  }[chord(event)];
  const letter = /^\p{L}$/u.test(chord(event)) && !event.altKey;
  return action ?? (letter && (() => quickAdd(app, { text: event.key, pointer: app.pointer })));
}

/** Selects the nearest component in a direction. @param {import("./app.js").App} app */
function step(app, [name], [across, down]) {
  const from = app.node(name);
  const cost = ({ x, y }) => {
    const [along, aside] = [(x - from.x) * across + (y - from.y) * down, (x - from.x) * down + (y - from.y) * across];
    return along > 0 ? along + 2 * Math.abs(aside) : Number.POSITIVE_INFINITY;
  };
  const { nodes } = app.scene;
  const [next] = from ? nodes.filter((node) => Number.isFinite(cost(node))).sort((a, b) => cost(a) - cost(b)) : nodes;
  if (next) app.canvas.select([next.name]);
}

/** @param {import("./app.js").App} app */
function nudge(app, names, [across, down]) {
  const moved = names.map((name) => app.node(name)).map(({ name, x, y }) => [name, [x + 20 * across, y + 20 * down]]);
  app.canvas.following = false;
  if (moved.length) app.edit("move", { positions: Object.fromEntries(moved) });
}
