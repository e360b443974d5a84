/** Requests to the Python side, which owns the job. One of these serves all the views of a widget. */

import { Cell } from "./cell.js";
import { debounced } from "./dom.js";

export class Kernel extends EventTarget {
  /** @param {any} model */
  constructor(model) {
    super();
    this.model = model;
    this.cell = new Cell(model.widget_manager, model.get("setup").cell);
    this.waiting = new Map();
    this.queue = Promise.resolve();
    this.gone = false;
    model.on("msg:custom", ({ id, result, error }) => {
      const [resolve, reject] = this.waiting.get(id) ?? [];
      this.waiting.delete(id);
      if (error) reject?.(error);
      else resolve?.(result);
    });
    this.unwatch = this.cell.watch(debounced(() => this.sync(), 120));
    this.status = model.widget_manager?.kernel?.statusChanged;
    this.status?.connect(this.onStatus, this);
  }

  close() {
    this.unwatch();
    this.status?.disconnect(this.onStatus, this);
  }

  /** @param {unknown} _ @param {string} status */
  onStatus(_, status) {
    if (!/restarting|dead/.test(status)) return;
    this.gone = true;
    for (const [, reject] of this.waiting.values()) reject({ message: "The kernel has stopped.", stopped: true });
    this.dispatchEvent(new Event("gone"));
  }

  /** @param {string} name @param {object} [values] @returns {Promise<any>} */
  ask(name, values = {}) {
    if (this.gone) return Promise.reject({ message: "The kernel has stopped.", hint: "Execute the cell again." });
    // Other browser tabs hear the replies too.
    const id = Math.random().toString(36).slice(2);
    this.model.send({ id, name, arguments: values });
    return new Promise((resolve, reject) => this.waiting.set(id, [resolve, reject]));
  }

  /** Changes to the text go one at a time, each starting from what the last one left. @param {() => any} action */
  inTurn(action) {
    const done = this.queue.then(action);
    this.queue = done.catch(() => {});
    return done;
  }

  sync() {
    return this.inTurn(() => this.ask("sync", { cell: this.cell.read() })).catch(() => {});
  }

  /** Has Python make an edit, and writes it into the cell unless that was typed in meanwhile. */
  edit(/** @type {string} */ command, /** @type {object} */ values, /** @type {() => void} */ beforeWriting) {
    return this.inTurn(async () => {
      const cell = this.cell.read();
      const { text, ...result } = await this.ask("edit", { command, values, cell });
      if (cell === null || text === cell) return result;
      if (this.cell.read() !== cell) {
        this.sync();
        throw { message: "The cell was typed in at the same moment, so this edit was not made." };
      }
      beforeWriting();
      this.cell.write(text);
      return result;
    });
  }
}
