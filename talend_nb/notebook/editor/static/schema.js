/** The schema editor of a component that reads. */

import { field, h, icon, tool } from "./dom.js";
import { prompt } from "./popups.js";

/** A list of the usual types, for fields that take one. @param {string[]} types @returns {[string, Element]} */
export function typeList(types) {
  const id = `tj-types-${Math.random().toString(36).slice(2)}`;
  return [
    id,
    h(
      "datalist",
      { id },
      types.map((value) => h("option", { value })),
    ),
  ];
}

/** @param {import("./app.js").App} app */
export function schemaEditor(app, { node, schema, types }) {
  const { columns } = schema;
  const [list, options] = typeList(types);
  const disabled = schema.origin === "shared";
  const row = (column, index) => {
    const edit = (command, more) => app.edit(command, { node, column: column.name, ...more });
    const set = (part) => (value) => edit("change_field", { changes: { [part]: value } });
    const about = (part) => ({
      disabled,
      "data-key": `column:${index}:${part}`,
      "aria-label": `${part} of ${column.name}`,
    });
    const text = (part, more) => field("input", { ...about(part), value: column[part] ?? "", ...more }, set(part));
    const flag = (part) =>
      h("input", {
        ...about(part),
        type: "checkbox",
        checked: column[part],
        onchange: (event) => set(part)(event.target.checked),
      });
    const tools = [
      tool("up", `Move ${column.name} up`, () => edit("raise_field")),
      tool("close", `Remove ${column.name}`, () => edit("remove_field")),
    ];
    const pattern = text("pattern", { disabled: disabled || !/^(date|time)/i.test(column.type) });
    return h(
      ".declared",
      {},
      text("name"),
      text("type", { list }),
      pattern,
      flag("key"),
      flag("nullable"),
      !disabled && tools,
    );
  };
  const add = () => app.edit("change_field", { node, column: null, changes: {} });
  const name = (event) => {
    const words = {
      title: "Name the schema",
      value: `${node}_schema`,
      verb: "Save",
      note: "Other components can then use it.",
    };
    prompt(app, event.currentTarget, words, (name) => app.edit("name_schema", { node, name }));
  };
  const origins = {
    inferred: "inferred from the data",
    declared: schema.name ?? "declared",
    shared: "from another file",
  };
  const headings = ["name", "type", "date pattern", "key", "null"].map((text) => h("span.note", {}, text));
  const buttons = [
    h("button.button", { onclick: () => app.edit("infer_schema", { node }) }, icon("wand"), "Use the inferred schema"),
    h("button.button", { onclick: add }, icon("plus"), "Column"),
    !schema.name && columns.length > 0 && h("button.button", { onclick: name }, "Name it"),
  ];
  return h(
    ".block",
    {},
    h(".row", {}, h("b", {}, "Schema"), h("span.note", {}, origins[schema.origin])),
    columns.length > 0 && h(".declared", {}, headings),
    columns.map(row),
    !disabled && h(".chips", {}, buttons),
    options,
  );
}
