/** What the editor says about itself: how to start, and when edits cannot reach the cell. */

import { copyText, fill, h, icon } from "./dom.js";
import { pickFile } from "./form.js";

/** @param {import("./app.js").App} app */
export function welcome(app) {
  const reader = (event) => pickFile(app, event.currentTarget, (path) => app.edit("add_reader", { path }), "");
  const element = h(
    ".welcome",
    {},
    h("b", {}, "Start with a source"),
    h(
      "p",
      {},
      "Drag a component from the palette, or click here and type its name. To link two, drag from the arrow on one to the other.",
    ),
    h("button.button.primary", { onclick: reader }, icon("file"), "Read a file"),
  );
  const show = () => {
    element.hidden = app.scene.nodes.length > 0;
  };
  app.on("scene", show);
  show();
  return element;
}

/** @param {import("./app.js").App} app */
export function banner(app) {
  const element = h(".banner", { role: "status" });
  const copy = () => {
    copyText(app.scene.held);
    app.toast("Copied. Paste it under the cell's %%tjob line.");
  };
  const show = () => {
    const held = "This front end gives no access to the cell. Your edits go into it when you execute it again.";
    element.hidden = !app.kernel.gone && app.scene.held === null;
    if (app.kernel.gone) fill(element, "The kernel has restarted. Execute the cell again to go on editing.");
    else fill(element, h("span", {}, held), h("button.button", { onclick: copy }, icon("copy"), "Copy the text"));
  };
  app.on("scene", show);
  app.kernel.addEventListener("gone", show, { signal: app.signal });
  show();
  return element;
}
