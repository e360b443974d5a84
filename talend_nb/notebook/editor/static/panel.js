/** The panel under the canvas: the selected component's rows and SQL, the job's problems, and its last run. */

import { copyText, fill, h, problemBox, tile, tool, turns } from "./dom.js";
import { Form } from "./form.js";
import { Grid } from "./grid.js";
import { Mapper } from "./mapper.js";
import { showVariables } from "./variables.js";

const OF_THE_JOB = ["Variables", "Problems", "Run"];

export class Panel {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    this.tab = "Rows";
    /** @type {string | undefined} the port that is shown; its component is the subject of the tabs */
    this.ref = app.setup.first;
    this.turn = turns();
    this.grid = new Grid(app);
    this.form = new Form(app);
    this.mapper = new Mapper(app);
    this.sheet = h(".sheet.variables-sheet");
    this.head = h(".head");
    this.body = h(".body", { role: "tabpanel" });
    this.element = h(".panel", {}, this.grip(), this.head, this.body);
    app.on("selection", () => this.follow());
    app.on("stale", () => this.draw());
    app.on("scene findings", () => this.drawHead());
    app.on("progress", () => (this.tab === "Run" ? this.draw() : this.drawHead()));
    app.watch("setup", () => {
      this.ref ??= app.setup.first;
      this.draw();
    });
    this.draw();
  }

  get node() {
    return this.app.node(this.ref?.split(".")[0]);
  }

  get port() {
    const ports = this.node?.ports ?? [];
    return ports.find((port) => port.ref === this.ref) ?? ports[0];
  }

  follow() {
    const { nodes, links } = this.app.selection;
    const link = this.app.scene.links.find(({ id }) => id === links[0]);
    if (nodes.length + links.length !== 1 || (link && !link.ref)) return this.app.trace(null);
    if (nodes[0] === this.ref && this.tabs().includes(this.tab)) return;
    this.ref = link ? link.ref : nodes[0];
    if (link || !this.tabs().includes(this.tab)) this.tab = this.tab === "SQL" ? "SQL" : this.tabs()[0];
    this.draw();
  }

  /** @param {string} tab */
  open(tab) {
    this.tab = tab;
    this.draw();
  }

  /** @param {string} ref @param {string} tab */
  show(ref, tab) {
    this.ref = ref;
    this.open(tab);
  }

  /** The tabs about the component. */
  tabs() {
    const { node, port } = this;
    return [
      port && "Rows",
      node?.mapper && "Mapper",
      node && "Settings",
      node?.reads && "Schema",
      port && "SQL",
    ].filter(Boolean);
  }

  async drawHead() {
    await this.app.released();
    const { app, node } = this;
    const count = app.findings.errors.length || app.findings.notices.length;
    const tab = (name, extra) =>
      h("button.tab", { role: "tab", "aria-selected": name === this.tab, onclick: () => this.open(name) }, name, extra);
    const port = ({ name, ref, reject }) => {
      const onclick = () => {
        this.ref = ref;
        this.draw();
      };
      return h(reject ? "button.port.reject" : "button.port", { "aria-pressed": ref === this.port.ref, onclick }, name);
    };
    const portsMatter = node?.ports.length > 1 && this.tab !== "Mapper" && this.tabs().includes(this.tab);
    if (this.head.contains(document.activeElement)) app.focus();
    fill(
      this.head,
      node && h("span.subject", {}, tile(node), h("b", {}, node.name)),
      this.tabs().map((name) => tab(name)),
      portsMatter && h("span.ports", {}, node.ports.map(port)),
      h(".spacer"),
      tab("Variables"),
      tab("Problems", count > 0 && h(app.findings.errors.length ? "span.count.bad" : "span.count", {}, count)),
      app.progress.state && tab("Run"),
    );
  }

  draw() {
    const current = this.turn();
    if (this.node && ![...this.tabs(), ...OF_THE_JOB].includes(this.tab)) this.tab = this.tabs()[0];
    if (this.tab !== "Mapper") {
      this.mapper.editor.leave();
      this.mapper.editor.close();
    }
    this.element.dataset.tab = this.node || OF_THE_JOB.includes(this.tab) ? this.tab : "";
    this.drawHead();
    if (this.tab === "Problems") return this.put(this.problems());
    if (this.tab === "Variables") return this.variables(current);
    if (this.tab === "Run") return this.put(this.run());
    if (!this.node) return this.put(h(".blank", {}, "Click a component or a link to see its rows."));
    if (this.tab === "SQL") return this.sql(current);
    if (this.tab !== "Rows") return this.details(current);
    this.put(this.grid.element);
    this.grid.show(this.port.ref);
  }

  /** The mapper; or the settings, with the rows that they give beside them. */
  async details(current) {
    const details = await this.app.ask("details", { node: this.node.name }).catch((problem) => problem);
    await this.app.released();
    if (!current() || !this.node) return;
    if (!details.options) {
      const problem = problemBox(this.app.errorsOf(this.node.name)[0] ?? details);
      return this.put(h(".sheet", {}, problem, details.node && h("pre", {}, details.text)));
    }
    const part = this.tab === "Mapper" ? this.mapper : this.form;
    const beside = part === this.form && this.port && !this.app.errorsOf(details.node).length;
    this.put(part.element, ...(beside ? [this.grid.element] : []));
    part.show(details, this.tab === "Schema");
    if (beside) this.grid.show(this.port.ref);
  }

  /** Leaves in place what is there already, so that it keeps its focus and its scroll position. */
  put(...parts) {
    for (const child of [...this.body.children]) if (!parts.includes(child)) child.remove();
    for (const [index, part] of parts.entries())
      if (this.body.children[index] !== part) this.body.insertBefore(part, this.body.children[index] ?? null);
  }

  async variables(current) {
    const found = await this.app.request("variables");
    await this.app.released();
    if (!found || !current()) return;
    this.put(this.sheet);
    showVariables(this.app, this.sheet, found);
  }

  async sql(current) {
    const { sql, ...error } = await this.app.ask("sql", { ref: this.port.ref }).catch((problem) => problem);
    if (!current()) return;
    if (sql === undefined) return this.put(h(".blank", {}, problemBox(error)));
    const tokens = sql.split(/("(?:[^"]|"")*"|'(?:[^']|'')*'|--.*|\b[A-Z_]{2,}\b)/);
    const kinds = { '"': "span", "'": "span.string", "-": "span.comment" };
    const coloured = tokens.map((token, index) =>
      index % 2 ? h(kinds[token[0]] ?? "span.keyword", {}, token) : token,
    );
    const copy = tool("copy", "Copy the SQL", () => copyText(sql));
    this.put(h(".sheet.sql", {}, copy, h("pre", {}, coloured)));
  }

  problems() {
    const { errors, notices } = this.app.findings;
    if (!errors.length && !notices.length) return h(".blank", {}, "The job has no problems.");
    const row = (found, content) => {
      const onclick = () => found.node && this.app.canvas.select([found.node]);
      return h("button.finding", { onclick }, found.node && h("b", {}, found.node), content);
    };
    return h(
      ".sheet",
      {},
      errors.map((error) => row(error, h("pre.failure", {}, error.text))),
      notices.map((notice) => row(notice, h(".notice", {}, notice.message))),
    );
  }

  run() {
    const { error, messages = [], output } = this.app.progress;
    const lines = messages.map(({ level, origin, text }) => h("pre.message", {}, `${level} ${origin}: ${text}`));
    if (!error && !lines.length && !output)
      return h(".blank", {}, this.app.running ? "The job is running." : "The run printed nothing.");
    return h(".sheet", {}, error && h("pre.failure", {}, error.text), lines, output && h("pre", {}, output));
  }

  /** Dragging it shares the height between the canvas and the panel. */
  grip() {
    const { root, stage } = this.app;
    const onpointerdown = (down) => {
      const height = stage.clientHeight;
      grip.setPointerCapture(down.pointerId);
      grip.onpointermove = (move) => {
        root.classList.add("tj-resized");
        root.style.setProperty("--tj-stage-height", `${Math.max(120, height + move.clientY - down.clientY)}px`);
      };
    };
    const onlostpointercapture = () => {
      grip.onpointermove = null;
    };
    const grip = h(".grip", { onpointerdown, onlostpointercapture });
    return grip;
  }
}
