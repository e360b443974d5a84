/** Puts the editor together around ipycytoscape's canvas. */

import { App } from "./app.js";
import { Canvas } from "./canvas.js";
import { h } from "./dom.js";
import { attachGestures } from "./gestures.js";
import { Kernel } from "./kernel.js";
import { attachKeys } from "./keys.js";
import { banner, welcome } from "./notices.js";
import { palette } from "./palette.js";
import { Panel } from "./panel.js";
import { toolbar } from "./toolbar.js";

export default function widget() {
  let kernel;
  return {
    initialize({ model, signal }) {
      kernel = new Kernel(model);
      signal.addEventListener("abort", () => kernel.close());
    },
    render({ el, signal }) {
      el.classList.add("tj-companion");
      // The canvas is rendered after this returns, so it must not be awaited.
      const poll = setInterval(() => {
        const root = el.closest(".tj-root");
        const host = root?.querySelector(".custom-widget");
        if (!host?._cyreg?.cy) return;
        clearInterval(poll);
        attach(new App(kernel, root, signal), el, host);
      }, 10);
      signal.addEventListener("abort", () => clearInterval(poll));
    },
  };
}

/** @param {App} app @param {HTMLElement} el @param {any} host the element of the cytoscape instance */
function attach(app, el, host) {
  const { root, kernel, signal } = app;
  root.tabIndex = 0;
  root.setAttribute("role", "application");
  root.setAttribute("aria-label", `Editor of the job ${app.setup.name}`);
  root.classList.add("tex2jax_ignore", "mathjax_ignore");
  app.canvas = new Canvas(app, host._cyreg.cy, host);
  app.panel = new Panel(app);
  app.palette = palette(app);
  app.palette.hidden = window.innerWidth < 900 && app.scene.nodes.length > 0;
  app.stage.append(welcome(app));
  el.append(toolbar(app), banner(app), app.palette, app.stage, app.panel.element, app.layer);
  attachKeys(app);
  attachGestures(app);
  // A file has nobody to say that it was saved elsewhere.
  if (app.setup.file) root.addEventListener("pointerenter", () => kernel.sync(), { signal });

  // Where no kernel answers, as in a converted notebook, the static picture stays and this does not show.
  const hideSnapshot = h("style", {}, `.${app.setup.mark} { display: none }`);
  const goLive = () => {
    if (hideSnapshot.isConnected) return;
    el.append(hideSnapshot);
    root.classList.add("tj-live");
    app.canvas.start();
  };
  if (kernel.status) goLive();
  app.on("progress", goLive);
  app.on("findings", goLive);
  kernel.sync().then(() => app.recheck());
  const visit = () => {
    if (app.visited) return;
    app.visited = true;
    app.panel.grid.complete();
  };
  root.addEventListener("pointerdown", visit, { signal, capture: true });
  root.addEventListener("focusin", visit, { signal });
}
