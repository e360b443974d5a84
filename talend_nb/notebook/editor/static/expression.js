/** The mapper's expression editor: it completes, checks as one types, and shows the result on a few rows. */

import { complete } from "./completion.js";
import { debounced, fill, h, problemBox, turns } from "./dom.js";

export class ExpressionEditor {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    this.element = h(".expression", { hidden: true });
    this.turn = turns();
    /** Keeps what has been typed, for when the user turns to something else. */
    this.leave = () => {};
  }

  /**
   * @param {any} details @param {{title: string, table: string, column?: string, text: string}} subject
   * @param {(text: string) => Promise<any>} save
   */
  open(details, { title, table, column, text }, save) {
    const { app, element } = this;
    this.leave();
    const input = h("textarea.code", { value: text, spellcheck: false, "aria-label": "Expression" });
    const outcome = h(".outcome", { "aria-live": "polite" });
    const check = async () => {
      const current = this.turn();
      const expression = input.value;
      if (!expression.trim())
        return fill(outcome, h(".help", {}, "Type an expression. Ctrl+Space lists the columns and functions."));
      const request = app.ask("try_expression", { node: details.node, table, column, expression });
      const shown = await request.then(sample, ({ message, hint }) => problemBox({ message, hint }));
      if (current()) fill(outcome, shown);
    };
    const apply = async () => {
      this.leave = () => {};
      const saved = input.value === text || (await save(input.value));
      if (saved && input.isConnected) this.close();
    };
    this.leave = () => {
      this.leave = () => {};
      if (input.value !== text) save(input.value);
    };
    complete(app, input, details);
    input.addEventListener("input", debounced(check, 200));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.close();
      else if (event.key === "Enter" && !event.shiftKey) apply();
      else return;
      event.preventDefault();
    });
    const buttons = [
      h("button.button", { onclick: () => this.close() }, "Cancel"),
      h("button.button.primary", { onclick: apply }, "Apply"),
    ];
    fill(element, h(".block", {}, h(".row", {}, h("b", {}, title), h(".spacer"), buttons), input), outcome);
    element.hidden = false;
    input.focus({ preventScroll: true });
    input.setSelectionRange(text.length, text.length);
    check();
  }

  close() {
    this.leave = () => {};
    if (this.element.contains(document.activeElement)) this.element.parentElement.focus({ preventScroll: true });
    this.element.hidden = true;
    fill(this.element);
  }
}

function sample({ names, type, rows }) {
  const head = names.map((name, index) =>
    h("th", {}, name, index === names.length - 1 && h("span.note", {}, ` ${type}`)),
  );
  const cell = (value) => h("td", {}, value === null ? h("span.null", {}, "null") : value.slice(0, 200));
  const body = rows.map((row) => h("tr", {}, row.map(cell)));
  return [h("table", {}, h("tr", {}, head), body), !rows.length && h(".help", {}, "No row came here to try it on.")];
}
