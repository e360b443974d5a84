/** A component's settings. The fields come from its declaration. */

import { complete, insert } from "./completion.js";
import { debounced, field, fill, h, problemBox, redraw, select, tool, turns } from "./dom.js";
import { chooser, menu } from "./popups.js";
import { schemaEditor } from "./schema.js";

/** @typedef {import("./app.js").App} App */

/** What it means to leave a choice open, where nothing is found automatically. */
const UNSET = { reload: "never" };

export class Form {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.element = h(".form", { "aria-label": "Settings" });
    /** The connections whose settings are shown. */
    this.unfolded = new Set();
  }

  /** @param {any} details @param {boolean} schema whether to show the schema instead of the options */
  show(details, schema) {
    const { app, element } = this;
    const { node, options } = details;
    const [summary, ...more] = details.help.split("\n\n");
    const set = (name) => (value) => app.edit("set_options", { node, values: { [name]: value } });
    const row = (option) => [
      labelled(option.name, option.required, control(app, option, details, set(option.name)), option.help),
      option.kind === "connection" && details.connection && connection(app, details, this.unfolded),
    ];
    const unknown = (name) => h("button.button", { onclick: () => set(name)(null) }, `Take out ${name}`);
    const name = field("input", { value: node, "data-key": "name" }, (name) => app.edit("rename", { node, name }));
    const top = this.shown === `${node} ${schema}` ? element.scrollTop : 0;
    this.shown = `${node} ${schema}`;
    element.dataset.node = node;
    const settings = () => [
      details.unknown.length > 0 && h(".chips", {}, details.unknown.map(unknown)),
      h("p.about", { title: more.join("\n\n").replace(/(?<!\n)\n(?!\n)/g, " ") }, summary.replaceAll("`", "")),
      app.findings.notices.filter((notice) => notice.node === node).map(({ message }) => h(".notice", {}, message)),
      labelled("name", false, name),
      options.filter((option) => option.required).map(row),
      details.body && body(app, details),
      options.filter((option) => !option.required).map(row),
    ];
    redraw(element, app.errorsOf(node).map(problemBox), schema ? schemaEditor(app, details) : settings());
    element.scrollTop = top;
  }
}

/** The settings of the component's connection, which all its users share. @param {App} app */
function connection(app, details, unfolded) {
  const { name, kind, options } = details.connection;
  const row = (option) => {
    const send = (value) => app.edit("set_connection", { node: details.node, values: { [option.name]: value } });
    const input = control(app, option, details, send, `connection:${option.name}`);
    return labelled(option.name, option.required, input, option.help);
  };
  if (options.some((option) => option.required && option.value === null)) unfolded.add(name);
  const ontoggle = ({ target }) => (target.open ? unfolded.add(name) : unfolded.delete(name));
  const title = h("summary", {}, `Settings of ${name} (${kind})`);
  return h("details.connection", { open: unfolded.has(name), ontoggle }, title, options.map(row));
}

function labelled(name, required, input, help) {
  const label = h("span.caption", {}, name, required && h("span.failure", { title: "Required" }, " *"));
  const target = input.matches("input, select") ? input : input.querySelector("input, select");
  target?.setAttribute("aria-label", name);
  return h(".field", {}, label, input, help && h(".help", {}, help));
}

/** The field for one option. @param {App} app @param {(value: any) => any} send */
export function control(app, option, details, send, key = `option:${option.name}`) {
  const { kind, value, choices, help } = option;
  const common = { "data-key": key, "aria-label": option.name, title: help };
  const detected = details.detected[option.name];
  const found = detected === undefined ? undefined : `detected: ${detected === "\t" ? "tab" : detected}`;
  const computed = typeof value === "string" && /^`|\$\{/.test(value);
  if (kind === "boolean" && !computed) {
    const checked = Boolean(Number(value ?? option.default));
    return h("input", { ...common, type: "checkbox", checked, onchange: (event) => send(event.target.checked) });
  }
  const names = kind === "choice" ? choices : details.names[kind];
  if (names) {
    const shown = value ?? option.default ?? "";
    const all = [...new Set([...(option.default === null ? [""] : []), ...names, shown])];
    const blank = found ?? UNSET[option.name] ?? (kind === "choice" ? "automatic" : "none");
    const choice = select(
      { ...common, value: shown },
      all.map((name) => [name, name || blank]),
      send,
    );
    if (kind !== "connection") return choice;
    const item = (kind) => ({ label: kind, action: () => app.edit("add_connection", { node: details.node, kind }) });
    const add = (event) => menu(app, event.currentTarget, ["New connection", ...details.kinds.map(item)]);
    return h(".row", {}, choice, tool("plus", "New connection", add));
  }
  const text = (given) => [given ?? ""].flat().join(", ");
  const type = kind === "password" && !computed ? "password" : "text";
  const input = field(
    "input",
    { ...common, type, value: text(value), placeholder: found ?? text(option.default) },
    send,
  );
  if (kind === "path")
    return h(
      ".row",
      {},
      input,
      tool("folder", "Choose a file", () =>
        pickFile(app, input, send, /[$`]/.test(input.value) ? "" : input.value.replace(/[^/]*$/, "")),
      ),
    );
  if (kind === "table")
    return h(
      ".row",
      {},
      input,
      tool("down", "Choose a table", () => pickTable(app, input, details.node, send)),
    );
  if (!/^(list|columns?)$/.test(kind) || !details.columns.length) return input;
  const pick = (name) => send(kind === "column" ? name : toggled([value ?? []].flat(), name));
  return h(
    ".row",
    {},
    input,
    tool("down", "Choose a column", () => pickName(app, input, "Column", details.columns, pick)),
  );
}

/** @param {string[]} list @param {string} item */
export function toggled(list, item) {
  return list.includes(item) ? list.filter((one) => one !== item) : [...list, item];
}

async function pickTable(app, anchor, node, pick) {
  const answer = await app.request("tables", { node });
  if (answer) pickName(app, anchor, "Table", answer.tables, pick);
}

function pickName(app, anchor, placeholder, names, pick) {
  const fitting = (text) => names.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
  chooser(app, anchor, { placeholder }, (text) =>
    fitting(text).map((label) => ({ label, action: () => pick(label) })),
  ).fit();
}

/** @param {App} app @param {Element} anchor @param {(path: string) => any} send @param {string} start a folder */
export function pickFile(app, anchor, send, start) {
  chooser(app, anchor, { placeholder: "File", value: start }, async (typed) => {
    const { files } = (await app.request("files", { typed })) ?? { files: [] };
    const enter = (path) => () => pickFile(app, anchor, send, path);
    const items = files.map(({ name, path, folder }) => ({
      label: name,
      glyph: folder ? "folder" : "file",
      action: folder ? enter(`${path}/`) : () => send(path),
    }));
    const up = {
      label: "..",
      glyph: "up",
      action: enter(/(^|\.\.\/)$/.test(typed) ? `${typed}../` : typed.replace(/[^/]+\/$/, "")),
    };
    if (/(^|\/)$/.test(typed)) return [...items, up];
    return files.some(({ path }) => path === typed)
      ? items
      : [...items, { label: `Use ${typed}`, glyph: "plus", action: () => send(typed) }];
  });
}

/** The lines under the component, checked as they are typed, with its input's columns to click. @param {App} app */
function body(app, details) {
  const { node, columns } = details;
  const { text, example } = details.body;
  const save = (text) => app.edit("set_body", { node, text });
  const rows = Math.min(14, Math.max(3, (text || example).split("\n").length + 1));
  const properties = { value: text, placeholder: example, rows, wrap: "off", "data-key": "body", "aria-label": "Body" };
  const input = field("textarea.code", properties, save);
  const verdict = h("div");
  const turn = turns();
  const check = async () => {
    const current = turn();
    const { errors } = await app.ask("try_body", { node, text: input.value }).catch((error) => ({ errors: [error] }));
    if (current()) fill(verdict, errors.map(problemBox));
  };
  input.addEventListener("input", debounced(check, 350));
  complete(app, input, details);

  const quoted = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`);
  const hasKeys = /^by /m.test(example);
  const keys = text.match(/^by (.*)/m)?.[1].split(/,\s*/) ?? [];
  const keyOf = (name) => keys.find((key) => key === name || key.startsWith(`${name} `));
  const pick = (name) => {
    if (!hasKeys || document.activeElement === input) {
      const opening = !input.value.trim() && /^where /.test(example) ? "where " : "";
      return insert(input, opening + name);
    }
    const chosen = toggled(keys, keyOf(name) ?? name);
    const line = chosen.length ? `by ${chosen.join(", ")}\n` : "";
    save(keys.length ? text.replace(/^by .*\n?/m, () => line) : line + text);
  };
  const chip = (name) =>
    h(
      "button.port",
      {
        "aria-pressed": Boolean(keyOf(quoted(name))),
        onpointerdown: (event) => event.preventDefault(),
        onclick: () => pick(quoted(name)),
      },
      name,
    );
  const help = columns.length ? (hasKeys ? "Click a column to make it a key. " : "Click a column to insert it. ") : "";
  return h(
    ".block",
    {},
    input,
    verdict,
    h(".chips", {}, columns.map(chip)),
    h(".help", {}, `${help}Ctrl+Enter applies.`),
  );
}
