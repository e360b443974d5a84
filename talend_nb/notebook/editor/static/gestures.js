/** The mouse on the canvas: dropping, moving and linking. */

import { configure, connect, contextMenu, quickAdd } from "./actions.js";
import { h, icon, svg } from "./dom.js";
import { COMPONENT_TYPE } from "./palette.js";

/** @typedef {import("./app.js").App} App */

/** @param {App} app */
export function attachGestures(app) {
  const { canvas, signal } = app;
  const { cy, host } = canvas;
  const on = (name, listener) => host.addEventListener(name, listener, { signal });
  for (const name of ["mousedown", "pointerup"]) on(name, () => app.layer.firstChild || app.focus());
  on("pointermove", ({ clientX, clientY }) => {
    app.pointer = { clientX, clientY };
  });
  on("pointerleave", () => {
    app.pointer = undefined;
  });
  on("dblclick", (event) => {
    const node = canvas.componentAt(canvas.place(event));
    if (node) configure(app, node.id());
    else if (cy.$(":selected").empty()) quickAdd(app, { pointer: event });
    else contextMenu(app, event);
  });
  on("contextmenu", (event) => {
    event.preventDefault();
    event.stopPropagation();
    const place = canvas.place(event);
    const target = canvas.componentAt(place) ?? canvas.linkAt(place, "edge", 14);
    if (!target?.selected()) canvas.select(target ? [target.id()] : []);
    contextMenu(app, event);
  });
  moving(app);
  dropping(app, on);
  linking(app, on);
}

/** @param {App} app */
function moving(app) {
  const { canvas } = app;
  let positions = null;
  canvas.cy.on("dragfree", ".component", ({ target }) => {
    // Each of the components that were dragged together says so.
    if (!positions) {
      positions = {};
      queueMicrotask(() => {
        if (Object.keys(positions).length) app.edit("move", { positions });
        else canvas.draw();
        positions = null;
      });
    }
    const [x, y] = canvas.snap(target.position());
    const old = app.node(target.id());
    if (Math.hypot(x - old.x, y - old.y) < 8) return;
    canvas.following = false;
    positions[target.id()] = [x, y];
  });
}

/** Lights up what a drag would land on. @param {App} app */
function aim(app, element) {
  if (element?.hasClass("aimed")) return;
  app.canvas.cy.$(".aimed").removeClass("aimed");
  element?.addClass("aimed");
}

/** @param {App} app */
function dropping(app, on) {
  const { canvas } = app;
  const ours = (listener) => (event) => {
    if (!event.dataTransfer.types.includes(COMPONENT_TYPE)) return;
    event.preventDefault();
    event.stopPropagation();
    listener(event, canvas.linkAt(canvas.place(event)));
  };
  for (const name of ["dragenter", "dragover"])
    on(
      name,
      ours((_, link) => aim(app, link)),
    );
  on("dragleave", () => aim(app));
  on(
    "drop",
    ours((event, link) => {
      aim(app);
      const type = event.dataTransfer.getData(COMPONENT_TYPE);
      const fits = app.catalog.find((one) => one.type === type).takes;
      app.focus();
      app.add(type, { at: canvas.snap(canvas.place(event)), link: fits ? link?.id() : undefined });
    }),
  );
}

/** Two handles show on the component under the pointer: one for rows, and one for triggers. @param {App} app */
function linking(app, on) {
  const { canvas } = app;
  const rows = h(".handle", { title: "Drag to link its rows" }, icon("right"));
  const triggers = h(".handle.trigger", { title: "Drag to add a trigger" }, icon("bolt"));
  const line = svg("path", {});
  const ghost = svg("svg", { class: "tj-ghost" }, line);
  app.stage.append(ghost, rows, triggers);
  let source;
  let dragging = false;
  const show = (element) => {
    source = element && app.node(element.id());
    rows.hidden = !source || !(source.ports.length || source.mapper);
    triggers.hidden = !source;
    if (!source) return;
    const { x, y } = element.renderedPosition();
    const side = (app.setup.tile / 2) * canvas.cy.zoom();
    Object.assign(rows.style, { left: `${x + side + 8}px`, top: `${y}px` });
    Object.assign(triggers.style, { left: `${x - side - 7}px`, top: `${y + side - 4}px` });
  };
  show();
  on(
    "pointermove",
    (event) => dragging || show(event.buttons ? undefined : canvas.componentAt(canvas.place(event), 18)),
  );
  for (const element of [canvas.host, rows, triggers])
    element.addEventListener("pointerleave", ({ relatedTarget }) => {
      if (!dragging && ![canvas.host, rows, triggers].some((part) => part.contains(relatedTarget))) show();
    });
  canvas.cy.on("viewport remove", () => dragging || show());

  for (const handle of [rows, triggers]) {
    let start;
    const targetAt = (event) => canvas.componentAt(canvas.place(event), 16);
    handle.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      event.preventDefault();
      handle.setPointerCapture(event.pointerId);
      dragging = true;
      start = canvas.onHost(event);
    });
    handle.addEventListener("pointermove", (event) => {
      if (!dragging) return;
      const { x, y } = canvas.onHost(event);
      const reach = handle === rows ? Math.max(30, Math.abs(x - start.x) / 2) : 0;
      line.setAttribute("d", `M${start.x} ${start.y}C${start.x + reach} ${start.y} ${x - reach} ${y} ${x} ${y}`);
      aim(app, targetAt(event));
    });
    handle.addEventListener("pointerup", (event) => {
      if (!dragging) return;
      const [target, { x, y }] = [targetAt(event)?.id(), canvas.onHost(event)];
      const moved = Math.hypot(x - start.x, y - start.y) > 30;
      const inside = x > 0 && y > 0 && x < canvas.cy.width() && y < canvas.cy.height();
      app.focus();
      if (target && target !== source.name) connect(app, source.name, target, event, handle === triggers);
      else if (handle === rows && inside && !(moved && target))
        quickAdd(app, { pointer: moved ? event : undefined, source: source.ports[0]?.ref ?? source.name });
    });
    handle.addEventListener("lostpointercapture", () => {
      dragging = false;
      line.removeAttribute("d");
      aim(app);
      show();
    });
  }
}
