/** What the parts of one view share: the job as Python last described it, the selection, and events. */

import { keepInPlace } from "./cell.js";
import { debounced, h, problemBox, turns } from "./dom.js";
import { whenReleased } from "./presses.js";

/**
 * @typedef {{name: string, ref: string, reject: boolean}} Port
 * @typedef {{name: string, type: string, label: string, x: number, y: number, box: string, colour: string,
 *   face: string, active: boolean, enabled: boolean, mapper: boolean, reads: boolean, joblet: boolean, ports: Port[]}} Node
 * @typedef {{id: string, source: string, target: string, ref?: string, kind: string, label: string,
 *   colour: string, ink: string, dashes: number[], route: number[][]}} Link
 * @typedef {{message: string, hint?: string, line?: number, node?: string, text?: string}} Problem
 * @typedef {"scene" | "logic" | "findings" | "progress" | "selection" | "lineage" | "stale"} Topic
 */

export class App {
  /** @param {import("./kernel.js").Kernel} kernel @param {HTMLElement} root @param {AbortSignal} signal */
  constructor(kernel, root, signal) {
    this.kernel = kernel;
    this.root = root;
    this.signal = signal;
    this.events = new EventTarget();
    /** The element that popups are drawn in. */
    this.layer = h(".layer");
    this.stage = h(".stage");
    /** @type {{errors: Problem[], notices: Problem[], resume?: string}} */
    this.findings = { errors: [], notices: [] };
    /** @type {{nodes: string[], links: string[]}} */
    this.selection = { nodes: [], links: [] };
    /** @type {{nodes: Record<string, string[]>, links: string[]} | null} */
    this.lineage = null;
    /** Whether the user has come to this editor. Until then it does not read whole files. */
    this.visited = false;
    /** @type {any} */
    this.canvas = null;
    /** @type {any} */
    this.panel = null;
    /** @type {HTMLElement | undefined} */
    this.palette = undefined;
    /** @type {{clientX: number, clientY: number} | undefined} where the pointer is, while it is on the canvas */
    this.pointer = undefined;
    /** What was last copied here, since a menu may not read the system's clipboard. */
    this.clipboard = "";
    /** Gives what to await before drawing anew something that the pointer may be holding. */
    this.released = whenReleased(root, signal);
    this.checking = turns();
    const subject = () => `${this.scene.logic} ${this.scene.inside}`;
    let known = subject();
    const recheck = debounced(() => this.recheck(), 40);
    this.watch("scene", () => {
      this.emit("scene");
      if (known === subject()) return;
      known = subject();
      this.trace(null);
      recheck();
    });
    this.watch("progress", () => {
      this.emit("progress");
      if (!this.running) recheck();
    });
  }

  get setup() {
    return this.kernel.model.get("setup");
  }

  /** @returns {{nodes: Node[], links: Link[], [other: string]: any}} */
  get scene() {
    return this.kernel.model.get("scene");
  }

  /** The palette: the components, and the job's joblets. */
  get catalog() {
    return [...this.setup.catalog, ...this.scene.joblets];
  }

  /** What stands before a name on the canvas in the whole job's names, while a joblet is open. */
  get prefix() {
    return this.scene.inside.map((name) => `${name}/`).join("");
  }

  /** Opens a joblet, by the components that lead to it; with none, the job. @param {string[]} inside */
  async enter(inside) {
    this.canvas.select([]);
    this.canvas.following = true;
    this.panel.ref = undefined;
    await this.request("enter", { inside });
  }

  get progress() {
    return this.kernel.model.get("progress");
  }

  get running() {
    return this.progress.state === "RUNNING";
  }

  /** @param {string} name */
  node(name) {
    return this.scene.nodes.find((node) => node.name === name);
  }

  /** @param {string} name */
  errorsOf(name) {
    return this.findings.errors.filter((error) => error.node === name);
  }

  /** @param {string} trait @param {() => void} listener */
  watch(trait, listener) {
    this.kernel.model.on(`change:${trait}`, listener);
    this.signal.addEventListener("abort", () => this.kernel.model.off(`change:${trait}`, listener));
  }

  /** @param {string} topics Topics, with spaces between them @param {() => void} listener */
  on(topics, listener) {
    for (const topic of topics.split(" ")) this.events.addEventListener(topic, listener, { signal: this.signal });
  }

  /** @param {Topic} topic */
  emit(topic) {
    this.events.dispatchEvent(new Event(topic));
  }

  /** @param {string} name @param {object} [values] */
  ask(name, values) {
    return this.kernel.ask(name, values);
  }

  /** Like `ask`, but a refusal is shown, and gives undefined. @param {string} name @param {object} [values] */
  request(name, values) {
    return this.ask(name, values).catch((error) => this.refuse(error));
  }

  /** @param {string} command @param {object} [values] @returns {Promise<any>} undefined if it was refused */
  async edit(command, values = {}) {
    try {
      const result = await this.kernel.edit(command, values, () => keepInPlace(this.root));
      if (result.select) this.canvas.select(result.select);
      return result;
    } catch (error) {
      this.emit("scene");
      this.emit("stale");
      return this.refuse(error);
    }
  }

  /** Adds a component, and opens its settings. @param {string} type @param {object} where */
  async add(type, where) {
    if (where.at && !where.link) this.canvas.following = false;
    const [name] = (await this.edit("add", { type, ...where }))?.select ?? [];
    if (name) this.panel.show(name, this.node(name).mapper ? "Mapper" : "Settings");
  }

  /** Asks for the job's errors, after which all that shows data looks again. */
  async recheck() {
    const current = this.checking();
    const findings = await this.ask("findings").catch(() => null);
    if (!findings || !current()) return;
    this.findings = findings;
    this.emit("findings");
    this.emit("stale");
  }

  /** @param {App["lineage"]} lineage */
  trace(lineage) {
    if (lineage === this.lineage) return;
    this.lineage = lineage;
    this.emit("lineage");
  }

  /** @param {Problem} problem @returns {undefined} */
  refuse(problem) {
    this.toast(problemBox({ message: problem.message, hint: problem.hint }), 7000);
  }

  /** @param {string | Element} content */
  toast(content, milliseconds = 3000) {
    this.stage.querySelector(".tj-toast")?.remove();
    const toast = h(".toast", { role: "status", onclick: () => toast.remove() }, content);
    this.stage.append(toast);
    setTimeout(() => toast.remove(), milliseconds);
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }
}
