/** The job's context variables, with a column for each context. */

import { field, h, icon, redraw, tool } from "./dom.js";
import { prompt } from "./popups.js";
import { typeList } from "./schema.js";

/**
 * @param {import("./app.js").App} app @param {HTMLElement} element
 * @param {{variables: {name: string, type?: string, values: Record<string, string>}[], types: string[]}} found
 */
export function showVariables(app, element, { variables, types }) {
  const { contexts } = app.scene;
  const [usual] = contexts;
  const [list, options] = typeList(types);
  const row = ({ name, type, values }) => {
    const about = (part) => ({ "data-key": `${name}:${part}`, "aria-label": `${name} ${part}` });
    const kind = field("input", { ...about("type"), value: type ?? "", placeholder: "automatic", list }, (type) =>
      app.edit("set_variable", { name, context: usual, type }),
    );
    const cell = (context) => {
      const secret = type === "password";
      const given = {
        value: values[context] ?? "",
        placeholder: secret ? "" : values[usual],
        type: secret ? type : "text",
      };
      const set = (value) => app.edit("set_variable", { name, context, value });
      return h("td", {}, field("input", { ...about(`in ${context}`), ...given }, set));
    };
    const remove = tool("close", `Remove ${name}`, () => app.edit("remove_variable", { name }));
    return h("tr", {}, h("th", {}, name), h("td", {}, kind), contexts.map(cell), h("td", {}, remove));
  };
  const adding = (label, add) => {
    const onclick = ({ currentTarget }) =>
      prompt(app, currentTarget, { title: `Name of the ${label.toLowerCase()}`, verb: "Add" }, add);
    return h("button.button", { onclick }, icon("plus"), label);
  };
  const addVariable = (name) => app.edit("set_variable", { name, context: usual });
  const head = h(
    "tr",
    {},
    ["name", "type", ...contexts].map((text) => h("th.note", {}, text)),
  );
  redraw(
    element,
    h(
      "p.about",
      {},
      "Values that differ from one run to the next. Write context.name in an expression, or $",
      "{context.name} in an option.",
    ),
    variables.length > 0 && h("table", {}, head, variables.map(row)),
    h(
      ".chips",
      {},
      adding("Variable", addVariable),
      adding("Context", (name) => app.edit("add_context", { name })),
    ),
    options,
  );
}
