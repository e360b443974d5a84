/** Completes columns, variables and functions in a text field. */

import { fill, h } from "./dom.js";
import { position } from "./popups.js";

const MOST = 8;
/** The functions of each dialect, which are asked for once. */
const functions = new Map();

/**
 * @param {import("./app.js").App} app @param {HTMLTextAreaElement} input
 * @param {{words: {text: string, kind: string, help: string}[], java: boolean}} details
 */
export function complete(app, input, { words, java }) {
  if (!functions.has(java)) {
    functions.set(java, []);
    app.ask("functions", { java }).then(
      (found) => functions.set(java, found.words),
      () => functions.delete(java),
    );
  }
  const list = h(".popup.menu.words", { role: "listbox", onpointerdown: (event) => event.preventDefault() });
  let found = [];
  let chosen = 0;
  const fragment = () => input.value.slice(0, input.selectionStart).match(/(?:[\p{L}\p{N}_]+\.)?[\p{L}\p{N}_]*$/u)[0];
  // What follows a dot that ends a value, as in `row1.name.` or `trim().`
  const member = () => input.value.slice(0, input.selectionStart).match(/(?:\.\w+|[)"])\.(\w*)$/)?.[1];
  const close = () => {
    found = [];
    list.remove();
  };
  const accept = ({ text, kind }) => {
    const end = input.selectionStart;
    const call = kind === "function" || kind === "method";
    input.setSelectionRange(end - (kind === "method" ? member() : fragment()).length, end);
    insert(input, call ? `${text}()` : text);
    if (call) input.setSelectionRange(input.selectionStart - 1, input.selectionStart - 1);
    close();
  };
  const draw = () => {
    const item = (word, index) =>
      h(
        index === chosen ? ".item.chosen" : ".item",
        { role: "option", title: word.help, onclick: () => accept(word) },
        h("code", {}, word.text),
        h("span.note", {}, word.help || word.kind),
      );
    fill(list, found.map(item));
    app.layer.append(list);
    position(app, list, input);
  };
  const open = (always) => {
    const typed = fragment().toLowerCase();
    const quoted = input.value.slice(0, input.selectionStart).split(java ? '"' : "'").length % 2 === 0;
    const fits = ({ text }) =>
      [text, text.split(".").at(-1)].some((name) => name.toLowerCase().replaceAll('"', "").startsWith(typed));
    const known = [...words, ...(functions.get(java) ?? [])];
    const all = known.filter(({ kind }) => kind !== "method");
    const method = ({ text, kind }) => kind === "method" && text.toLowerCase().startsWith(member().toLowerCase());
    const done = /^(and|or|not|is|in|as|by|on|asc|desc|null|true|false|case|when|then|else|end|like|where)$/.test(
      typed,
    );
    const whole = words.some(({ text }) => text.toLowerCase() === typed);
    found = always || (typed && !quoted && !done && !whole) ? all.filter(fits).slice(0, MOST) : [];
    if (java && !quoted && member() !== undefined) found = known.filter(method).slice(0, MOST);
    chosen = 0;
    if (found.length) draw();
    else close();
  };
  input.addEventListener("input", () => open(false));
  for (const name of ["blur", "pointerdown"]) input.addEventListener(name, close);
  const onKey = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === " " && event.ctrlKey) open(true);
    else if (!found.length) return;
    else if (step) {
      chosen = (chosen + step + found.length) % found.length;
      draw();
    } else if (event.key === "Enter" || event.key === "Tab") accept(found[chosen]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  input.addEventListener("keydown", onKey, true);
}

/** Types into a field, in a way that its own undo can take back. @param {HTMLTextAreaElement} input @param {string} text */
export function insert(input, text) {
  input.focus();
  document.execCommand("insertText", false, text);
}
