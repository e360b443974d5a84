/** The tMap mapper: inputs on the left, variables in the middle, outputs on the right, and lines between them. */

import { field, fill, h, icon, redraw, svg, tool } from "./dom.js";
import { ExpressionEditor } from "./expression.js";
import { control, toggled } from "./form.js";
import { menu, prompt } from "./popups.js";
import { typeList } from "./schema.js";

const COLUMNS_TYPE = "application/x-tjob-columns";
const CATCHES = {
  filter: ["filter rejects", "Takes the rows that no other output took"],
  lookup: ["join rejects", "Takes the rows that an inner join missed"],
  error: ["errors", "Takes the rows on which an expression failed"],
};

export class Mapper {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    this.editor = new ExpressionEditor(app);
    this.lanes = h(".lanes");
    this.lines = svg("svg", { class: "tj-lines" });
    this.board = h(".board", {}, this.lanes, this.lines);
    this.element = h(".mapper", { tabIndex: -1 }, this.board, this.editor.element);
    /** The input columns that are chosen for dragging, each as JSON of [table, column]. */
    this.chosen = [];
    this.lanes.addEventListener("scroll", () => this.drawLines(), true);
    this.lanes.addEventListener("pointerover", ({ target }) => this.light(target.closest(".tj-entry")));
    const sizes = new ResizeObserver(() => this.drawLines());
    sizes.observe(this.board);
    app.signal.addEventListener("abort", () => sizes.disconnect());
  }

  show(details) {
    if (details.node !== this.details?.node) {
      this.editor.leave();
      this.editor.close();
      this.chosen = [];
    }
    this.details = details;
    this.element.dataset.node = details.node;
    const { inputs, variables, outputs } = details.mapper;
    /** The row of each input column and variable, and the rows that read some. */
    this.sources = new Map();
    this.readers = [];
    const [list, types] = typeList(details.types);
    this.typeList = list;
    const adding = (event) => {
      const words = {
        title: "Name of the output",
        value: outputs.length ? `out${outputs.length + 1}` : "out",
        verb: "Add",
      };
      prompt(this.app, event.currentTarget, words, (name) => this.edit("add_output", { name }));
    };
    const lane = (key, ...tables) => h(`.lane.${key}`, { "data-key": key }, tables);
    const none = h(
      ".blank",
      {},
      "Link a component to this one. The first link is its input, and the next are lookups.",
    );
    redraw(
      this.lanes,
      lane("inputs", inputs.length ? inputs.map((table) => this.input(table)) : none),
      lane(
        "variables",
        variables.map((table) => this.made(table)),
      ),
      lane(
        "outputs",
        outputs.map((table) => this.made(table)),
        h("button.button", { onclick: adding }, icon("plus"), "Output"),
      ),
      types,
    );
    this.drawLines();
  }

  edit(command, values) {
    return this.app.edit(command, { node: this.details.node, ...values });
  }

  input(table) {
    const lookup = table.id !== "main";
    const row = (column) => {
      const key = column.expression && [icon("key"), this.code(table, column), this.remover(table, column)];
      const element = h(".entry", {}, h("span.label", {}, column.name), key || h("span.note", {}, column.type));
      if (lookup) {
        this.accept(element, table, column.name);
        element.addEventListener("dblclick", () => this.openColumn(table, column));
      }
      return this.offer(this.reading(element, column, "key"), table, column);
    };
    const set = (name) => (value) => this.edit("set_table_options", { table: table.id, values: { [name]: value } });
    const options = table.options.map((option) =>
      h(
        "label",
        { title: option.help },
        option.name.replaceAll("_", " "),
        control(this.app, option, this.details, set(option.name), `${table.id}:${option.name}`),
      ),
    );
    const tools = [
      lookup && tool("wand", "Join by name", () => this.edit("map_by_name", { table: table.id })),
      this.conditions(table, lookup),
    ];
    const element = this.frame(table, lookup ? "lookup" : "main", tools, options, table.columns.map(row));
    return lookup ? this.accept(element, table) : element;
  }

  /** A table of variables, or an output. */
  made(table) {
    const output = table.id.startsWith("output");
    const change = (column, part) => (value) =>
      this.edit("set_column", { table: table.id, column: column.name, changes: { [part]: value } });
    const row = (column, index) => {
      const about = (part) => ({
        "data-key": `${table.id}:${index}:${part}`,
        "aria-label": `${part} of ${column.name}`,
      });
      const name = field("input.label", { ...about("name"), value: column.name }, change(column, "name"));
      const typed = {
        ...about("type"),
        value: column.declared ?? "",
        placeholder: column.type ?? "type",
        list: this.typeList,
      };
      const raise = () =>
        this.edit("move_column", { table: table.id, column: column.name, before: table.columns[index - 1].name });
      const parts = [
        this.code(table, column),
        name,
        output
          ? field("input.kind", typed, change(column, "type"))
          : h("span.grab", { title: "Drag to an output" }, icon("right")),
        h("span.extras", {}, index > 0 && tool("up", `Move ${column.name} up`, raise), this.remover(table, column)),
      ];
      const element = this.accept(
        this.reading(h(".entry", {}, parts), column, output ? "value" : "variable"),
        table,
        column.name,
      );
      return output ? element : this.offer(element, table, column);
    };
    const add = (event) =>
      prompt(
        this.app,
        event.currentTarget,
        { title: `Name of the ${output ? "column" : "variable"}`, verb: "Add" },
        async (name) => {
          if (await this.edit("set_column", { table: table.id, column: null, changes: { name } }))
            this.openColumn(table, { name });
        },
      );
    const tools = [
      output && tool("wand", "Map by name", () => this.edit("map_by_name", { table: table.id })),
      output && this.conditions(table, false),
      tool("plus", output ? "Add a column" : "Add a variable", add),
      output && tool("close", "Remove the output", () => this.edit("remove_table", { table: table.id })),
    ];
    const caught = [table.options.find(({ name }) => name === "catch")?.value ?? []].flat();
    const chips = Object.entries(output ? CATCHES : {}).map(([kind, [text, title]]) => {
      const compatible = caught.filter((other) => (other === "error") === (kind === "error"));
      const onclick = () =>
        this.edit("set_table_options", { table: table.id, values: { catch: toggled(compatible, kind) } });
      return h("button.port.reject", { title, onclick, "aria-pressed": caught.includes(kind) }, text);
    });
    const rows = [...table.columns.map(row), h(".landing", {}, "Drop columns here")];
    const role = output ? (caught.length ? "reject" : "output") : "var";
    return this.accept(this.frame(table, role, tools, output ? ["catch", ...chips] : [], rows), table);
  }

  frame(table, role, tools, options, rows) {
    const rename = (name) => this.edit("rename_output", { table: table.id, name });
    const title = table.id.startsWith("output")
      ? field(
          "input.label",
          { value: table.title, "data-key": `${table.id}:title`, "aria-label": "Name of the output" },
          rename,
        )
      : [h("b", {}, table.title), role !== "var" && h("span.note", {}, role), h(".spacer")];
    const clause = (one) => {
      const index = table.clauses.filter(({ keyword }) => keyword === one.keyword).indexOf(one);
      const code = this.code(table, one, () => this.openClause(table, one.keyword, index, one.expression));
      const remove = () => this.edit("set_clause", { table: table.id, keyword: one.keyword, index, expression: "" });
      const extras = h("span.extras", {}, tool("close", "Remove the condition", remove));
      return this.reading(h(".entry.clause", {}, h("span.keyword", {}, one.keyword), code, extras), one, "condition");
    };
    const settings = options.length > 0 && h(".options", {}, options);
    return h(
      `section.table.${role}`,
      { "data-table": table.id },
      h("header", {}, title, tools),
      settings,
      table.clauses.map(clause),
      rows,
    );
  }

  conditions(table, lookup) {
    const add = (keyword) => () => this.openClause(table, keyword, table.clauses.length, "");
    const lines = [
      { label: "on", note: "part of the match", action: add("on") },
      { label: "where", note: "filters after the match", action: add("where") },
    ];
    if (table.options.some(({ name, value }) => name === "reload" && value)) {
      const action = () => this.openClause(table, "set", table.clauses.length, "global.key = ");
      lines.push({ label: "set", note: "a value for each reload", action });
    }
    return tool(
      "filter",
      "Add a condition",
      lookup ? (event) => menu(this.app, event.currentTarget, lines) : add("where"),
    );
  }

  code(table, { name, expression, error }, onclick = () => this.openColumn(table, { name, expression })) {
    const title = error ?? expression;
    return h(
      error ? "button.formula.failure" : "button.formula",
      { title, onclick },
      expression || h("span.empty", {}, "no expression"),
    );
  }

  remover(table, { name }) {
    return tool("close", `Remove ${name}`, () => this.edit("remove_column", { table: table.id, column: name }));
  }

  openColumn({ id, title }, { name, expression = "" }) {
    const { node } = this.details;
    const save = (expression) =>
      this.app.edit("set_column", { node, table: id, column: name, changes: { expression } });
    this.editor.open(this.details, { title: `${title}.${name} =`, table: id, column: name, text: expression }, save);
  }

  openClause({ id, title }, keyword, index, text) {
    const { node } = this.details;
    const save = (expression) => this.app.edit("set_clause", { node, table: id, keyword, index, expression });
    this.editor.open(this.details, { title: `${title}: ${keyword}`, table: id, text }, save);
  }

  /** Makes a row something to drag. Ctrl and Shift choose several, and Enter sends them without a mouse. */
  offer(element, table, column) {
    const id = JSON.stringify([table.title, column.name]);
    this.sources.set(id, element);
    const mark = () => {
      for (const [other, row] of this.sources) row.classList.toggle("tj-chosen", this.chosen.includes(other));
    };
    const carried = () => (this.chosen.includes(id) ? this.chosen : [id]).map((one) => JSON.parse(one));
    Object.assign(element, { draggable: true, tabIndex: 0 });
    Object.assign(element.dataset, { column: column.name, key: id });
    element.classList.toggle("tj-chosen", this.chosen.includes(id));
    element.addEventListener("click", ({ ctrlKey, metaKey, shiftKey }) => {
      const all = [...this.sources.keys()];
      const ends = [all.indexOf(this.chosen[0] ?? id), all.indexOf(id)];
      if (shiftKey) this.chosen = all.slice(Math.min(...ends), Math.max(...ends) + 1);
      else this.chosen = ctrlKey || metaKey ? toggled(this.chosen, id) : [id];
      mark();
    });
    element.addEventListener("dragstart", (event) => {
      event.stopPropagation();
      event.dataTransfer.setData(COLUMNS_TYPE, JSON.stringify(carried()));
      event.dataTransfer.setData(
        "text/plain",
        `${table.title}.${/^\w+$/.test(column.name) ? column.name : `"${column.name.replaceAll('"', '""')}"`}`,
      );
    });
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== element) return;
      event.preventDefault();
      const { variables, outputs } = this.details.mapper;
      const item = (to) => ({
        label: to.title,
        action: () => this.edit("drop_columns", { table: to.id, columns: carried() }),
      });
      menu(this.app, element, ["Map to", ...[...outputs, ...variables].map(item)]);
    });
    return element;
  }

  /** Lets columns be dropped on a table, or `onto` one of its rows. */
  accept(element, table, onto) {
    const ours = (listener) => (event) => {
      if (!event.dataTransfer.types.includes(COLUMNS_TYPE)) return;
      event.preventDefault();
      event.stopPropagation();
      element.classList.toggle("tj-aimed", event.type === "dragover");
      listener?.(event);
    };
    const drop = ({ dataTransfer }) => {
      const columns = JSON.parse(dataTransfer.getData(COLUMNS_TYPE));
      if (
        columns.some(
          ([owner, name]) =>
            owner === table.title && (name === onto || table.id !== "var") && !table.id.startsWith("output"),
        )
      )
        return;
      this.chosen = [];
      this.edit("drop_columns", { table: table.id, columns, onto });
    };
    for (const name of ["dragenter", "dragover", "dragleave"]) element.addEventListener(name, ours());
    element.addEventListener("drop", ours(drop));
    if (onto) element.dataset.column = onto;
    return element;
  }

  reading(element, { uses = [] }, kind) {
    for (const use of uses) this.readers.push({ element, source: JSON.stringify(use), kind });
    return element;
  }

  drawLines() {
    if (!this.readers || !this.board.isConnected) return;
    const frame = this.board.getBoundingClientRect();
    const middle = (box) => Math.max(0, Math.min(frame.height, box.top + box.height / 2 - frame.top));
    const paths = this.readers.map((reader) => {
      if (!this.sources.has(reader.source)) return null;
      const [from, to] = [this.sources.get(reader.source), reader.element].map((row) => row.getBoundingClientRect());
      const [y1, y2] = [middle(from), middle(to)];
      // Within one lane, as for a join key, the line loops out to the left.
      const loops = Math.abs(from.left - to.left) < 5;
      const [x1, x2] = [(loops ? from.left : from.right) - frame.left, to.left - frame.left];
      const reach = loops ? Math.min(24, 10 + Math.abs(y2 - y1) / 10) : (x2 - x1) / 2;
      const d = `M${x1} ${y1}C${loops ? x1 - reach : x1 + reach} ${y1} ${x2 - reach} ${y2} ${x2} ${y2}`;
      const away = [y1, y2].some((y) => y === 0 || y === frame.height);
      reader.path = svg("path", { d, class: `tj-${reader.kind}${away ? " tj-away" : ""}` });
      return reader.path;
    });
    fill(this.lines, paths);
  }

  /** Brings out the lines of the row under the pointer. */
  light(row) {
    for (const { element, source, path } of this.readers)
      path?.classList.toggle("tj-lit", row === element || row === this.sources.get(source));
  }
}
