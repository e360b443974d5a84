/** What menus, keys and the toolbar do to the selection. */

import { copyText, plural, problemBox } from "./dom.js";
import { addAfterSelection, matching } from "./palette.js";
import { chooser, menu, prompt } from "./popups.js";

/** @typedef {import("./app.js").App} App */

const TRIGGER_NOTES = {
  OnSubjobOk: "after its subjob succeeds",
  OnSubjobError: "after its subjob fails",
  OnComponentOk: "after it succeeds",
  OnComponentError: "after it fails",
  RunIf: "if a condition holds",
  Iterate: "once for each item",
};

/** A place on the screen beside a component, or in the canvas. @param {App} app @param {string} [name] */
function near(app, name) {
  const frame = app.stage.getBoundingClientRect();
  const { x, y } = (name && app.canvas.cy.$id(name).renderedPosition()) || { x: frame.width / 2 - 150, y: -10 };
  return { clientX: frame.left + x - 30, clientY: frame.top + y + 28 };
}

/**
 * Asks which component to add.
 * @param {App} app @param {{text?: string, pointer?: any, source?: string, link?: string}} start
 */
export function quickAdd(app, { text = "", pointer, source, link }) {
  const at = pointer && app.canvas.snap(app.canvas.place(pointer));
  const catalog = app.catalog.filter((one) => one.takes || !(source || link));
  const item = (component) => ({
    label: component.type,
    note: component.summary,
    look: component,
    action: () =>
      source || link ? app.add(component.type, { at, source, link }) : addAfterSelection(app, component, at),
  });
  const anchor = pointer ?? near(app, app.canvas.selected().nodes[0]);
  chooser(app, anchor, { placeholder: "Add a component", value: text }, (typed) => matching(catalog, typed).map(item));
}

/** Links at once where there is one plain way, and otherwise asks. @param {App} app @param {boolean} triggering */
export async function connect(app, source, target, anchor, triggering) {
  await app.kernel.sync();
  const found = await app.request("link_choices", { source, target });
  if (!found) return;
  const ports = triggering ? [] : found.ports;
  const link = async ({ ref }) => {
    const result = await app.edit("link", { source: ref, target });
    if (!result?.lookup) return;
    app.canvas.select([target]);
    app.panel.show(target, "Mapper");
  };
  const plain = ports.filter((port) => !port.reject && port.name !== "+");
  const only = plain.length === 1 && !plain[0].used && !app.node(source).mapper;
  if (!found.optional && (only || ports.length === 1)) return link(only ? plain[0] : ports[0]);
  const reason = triggering ? found.no_triggers : found.no_ports;
  if (!ports.length && !found.triggers.length) return app.refuse(reason);
  const trigger = (kind, condition) => app.edit("trigger", { kind, source, target, condition });
  const words = { title: "Run if", verb: "Add", note: `For example: ${source}.NB_LINE > 0` };
  const choose = (kind) =>
    kind === "RunIf" ? prompt(app, anchor, words, (text) => trigger(kind, text)) : trigger(kind);
  menu(app, anchor, [
    !triggering && (ports.length ? "Rows" : problemBox(reason)),
    ...ports.map((port) => ({
      label: port.name === "+" ? "New output" : port.name,
      note: port.reject ? "rejects" : "",
      action: () => link(port),
    })),
    found.triggers.length > 0 && "Trigger",
    ...found.triggers.map((kind) => ({ label: kind, note: TRIGGER_NOTES[kind], action: () => choose(kind) })),
  ]);
}

/** Linking without a mouse. @param {App} app @param {string} source */
export function linkTo(app, source) {
  const anchor = near(app, source);
  const others = (text) =>
    app.scene.nodes.filter(({ name }) => name !== source && name.toLowerCase().includes(text.toLowerCase()));
  const item = (node) => ({
    label: node.name,
    note: node.type,
    look: node,
    action: () => connect(app, source, node.name, anchor, false),
  });
  chooser(app, anchor, { placeholder: `Link ${source} to` }, (text) => others(text).map(item));
}

/** @param {App} app @param {string} node */
export function rename(app, node) {
  const words = { title: "Rename", value: node, verb: "Rename", note: "All that refers to it follows." };
  prompt(app, near(app, node), words, (name) => app.edit("rename", { node, name }));
}

/** @param {App} app @param {string} name */
export function configure(app, name) {
  if (app.node(name).joblet) return app.enter([...app.scene.inside, name]);
  app.panel.show(name, app.node(name).mapper ? "Mapper" : "Settings");
}

/** @param {App} app */
export function remove(app) {
  const selection = app.canvas.selected();
  if (selection.nodes.length + selection.links.length) return app.edit("delete", selection);
}

/** @param {App} app */
export function toggle(app) {
  const { nodes } = app.canvas.selected();
  if (nodes.length) app.edit("enable", { nodes, enabled: !nodes.every((name) => app.node(name).enabled) });
}

/** @param {App} app @param {"copy" | "cut" | "duplicate"} purpose */
export async function copy(app, purpose = "copy") {
  const { nodes } = app.canvas.selected();
  const copied = nodes.length && (await app.request("copy", { nodes }));
  if (!copied) return;
  if (purpose === "duplicate") return app.edit("paste", copied);
  copyText(copied.text);
  app.clipboard = copied.text;
  if (purpose === "cut") await app.edit("delete", { nodes });
  else app.toast(`Copied ${plural(nodes.length, "component")}`);
}

/** @param {App} app */
export async function tidy(app) {
  await app.edit("tidy");
  app.canvas.fit(true);
}

/** @param {App} app @param {import("./popups.js").Anchor} [pointer] */
export function contextMenu(app, pointer) {
  const { nodes, links } = app.canvas.selected();
  const link = !nodes.length && links.length === 1 && app.scene.links.find(({ id }) => id === links[0]);
  const anchor = pointer ?? near(app, nodes[0]);
  const deleting = { label: "Delete", note: "Del", action: () => remove(app) };
  if (link) return menu(app, anchor, [...linkItems(app, link, anchor), "-", deleting]);
  if (nodes.length + links.length) return menu(app, anchor, [...nodeItems(app, nodes), deleting]);
  menu(app, anchor, [
    { label: "Add a component", note: "Type its name", action: () => quickAdd(app, { pointer }) },
    {
      label: "Paste",
      note: "Ctrl+V",
      disabled: !app.clipboard,
      action: () => app.edit("paste", { text: app.clipboard }),
    },
    "-",
    { label: "Tidy the layout", action: () => tidy(app) },
    { label: "Fit", note: "0", action: () => app.canvas.fit() },
  ]);
}

/** @param {App} app @param {string[]} names */
function nodeItems(app, names) {
  if (!names.length) return [];
  const [name] = names;
  const node = app.node(name);
  const addTest = async () =>
    (await app.edit("add_test", { node: name })) && app.toast("A test block is now in the text.");
  const expose = ({ name: port, ref }) => {
    const words = { title: "Name of the joblet's output", value: port === "main" ? name : port, verb: "Set" };
    const action = () => prompt(app, near(app, name), words, (name) => app.edit("expose", { source: ref, name }));
    return { label: `Make ${ref} an output`, action };
  };
  const one = [
    {
      label: node.joblet ? "Open the joblet" : node.mapper ? "Open the mapper" : "Settings",
      note: "Enter",
      action: () => configure(app, name),
    },
    { label: "Rename", note: "F2", action: () => rename(app, name) },
    { label: "Link to", note: ">", action: () => linkTo(app, name) },
    ...(app.prefix
      ? node.ports.map(expose)
      : [node.ports.length > 0 && { label: "Create a test case", action: addTest }]),
  ];
  return [
    ...(names.length === 1 ? one : []),
    {
      label: names.every((one) => app.node(one).enabled) ? "Disable" : "Enable",
      note: "Ctrl+/",
      action: () => toggle(app),
    },
    "-",
    { label: "Copy", note: "Ctrl+C", action: () => copy(app) },
    { label: "Duplicate", note: "Ctrl+D", action: () => copy(app, "duplicate") },
  ];
}

/** @param {App} app */
function linkItems(app, link, anchor) {
  if (link.kind === "trigger") {
    const change = (changes) => app.edit("change_trigger", { link: link.id, ...changes });
    const words = { title: "Run if", value: link.condition, verb: "Change" };
    return [
      link.condition && {
        label: "Change the condition",
        action: () => prompt(app, anchor, words, (condition) => change({ condition })),
      },
      {
        label: link.checkpoint ? "Remove the checkpoint" : "Make it a checkpoint",
        disabled: link.trigger.endsWith("Error"),
        action: () => change({ checkpoint: !link.checkpoint }),
      },
    ];
  }
  const others = app.node(link.source).ports.filter((port) => port.ref !== link.ref);
  return [
    { label: "Insert a component", action: () => quickAdd(app, { link: link.id }) },
    link.kind === "lookup" && {
      label: "Make it the main input",
      action: () => app.edit("make_main", { link: link.id }),
    },
    ...others.map(({ name }) => ({
      label: `Take the rows of ${name}`,
      action: () => app.edit("switch_port", { link: link.id, port: name }),
    })),
  ];
}
