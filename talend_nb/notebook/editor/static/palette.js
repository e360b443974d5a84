/** The palette of components, by family. */

import { fill, h, icon, tile } from "./dom.js";

export const COMPONENT_TYPE = "application/x-tjob-component";
const FIRST = ["Files", "Databases", "Processing", "Rows"];
const order = (family) => (FIRST.includes(family) ? FIRST.indexOf(family) : FIRST.length);

/** The components that fit a search, best first. @param {any[]} catalog @param {string} text */
export function matching(catalog, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = ({ type, family, summary }) => {
    const name = type.toLowerCase();
    const whole = words.join("");
    if ([name, name.slice(1)].includes(whole)) return 0;
    if (name.startsWith(whole) || name.startsWith(`t${whole}`)) return 1;
    if (words.every((word) => name.includes(word))) return 2;
    return words.every((word) => `${name} ${family} ${summary}`.toLowerCase().includes(word)) ? 3 : undefined;
  };
  const fitting = catalog.filter((one) => rank(one) !== undefined);
  return fitting.sort((a, b) => rank(a) - rank(b) || order(a.family) - order(b.family));
}

/** Adds a component after the selected one, if that gives rows and this takes them. @param {import("./app.js").App} app */
export function addAfterSelection(app, component, at) {
  const [name, other] = app.canvas.selected().nodes;
  const source = component.needs && !other ? app.node(name)?.ports[0]?.ref : undefined;
  return app.add(component.type, source ? { source } : { at });
}

/** @param {import("./app.js").App} app */
export function palette(app) {
  const list = h(".families");
  const item = (component) => {
    const ondragstart = (event) => {
      event.stopPropagation();
      event.dataTransfer.setData(COMPONENT_TYPE, component.type);
      event.dataTransfer.setDragImage(event.currentTarget.firstChild, 11, 11);
      event.dataTransfer.effectAllowed = "copy";
    };
    const onclick = () => addAfterSelection(app, component);
    const onkeydown = (event) => event.key === "Enter" && onclick();
    // Firefox cannot drag a button.
    const properties = { role: "button", tabIndex: 0, draggable: true, title: component.summary };
    return h(
      ".item",
      { ...properties, ondragstart, onclick, onkeydown },
      tile(component),
      h("span.label", {}, component.type),
    );
  };
  const draw = () => {
    const { catalog } = app;
    const families = [...new Set(catalog.map((one) => one.family))].sort().sort((a, b) => order(a) - order(b));
    const found = matching(catalog, search.value);
    const members = (family) => catalog.filter((one) => one.family === family && !one.alias);
    const group = (family) =>
      h("details", {}, h("summary", {}, family, h("span.note", {}, members(family).length)), members(family).map(item));
    if (!search.value.trim()) fill(list, families.map(group));
    else fill(list, found.length ? found.map(item) : h(".heading", {}, "Nothing matches"));
  };
  const onkeydown = (event) => event.key === "Enter" && search.value && list.querySelector(".tj-item")?.click();
  const search = h("input", {
    placeholder: "Find a component",
    "aria-label": "Find a component",
    oninput: draw,
    onkeydown,
  });
  let joblets;
  const follow = () => {
    const now = JSON.stringify(app.scene.joblets);
    if (now !== joblets) draw();
    joblets = now;
  };
  app.on("scene", follow);
  follow();
  return h(".palette", {}, h("label.search", {}, icon("search"), search), list);
}
