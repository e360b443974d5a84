/** The toolbar: running, exporting, undoing, and the view. */

import { tidy } from "./actions.js";
import { fill, h, icon, plural, select, tool } from "./dom.js";
import { menu, popup, prompt } from "./popups.js";

const KEYS = {
  "Add a component": "Type its name, or drag it from the palette",
  "Link rows": "Drag the arrow on a component, or press >",
  "Add a trigger": "Drag the bolt on a component",
  Settings: "Double-click, or Enter",
  Rename: "F2",
  "Select several": "Shift+drag, or Ctrl+A",
  "Go to a neighbour": "Arrow keys; with Shift they move it",
  "Copy, paste, duplicate": "Ctrl+C, Ctrl+V, Ctrl+D",
  Disable: "Ctrl+/",
  Zoom: "Ctrl+wheel, +, -; 0 fits",
  Run: "Ctrl+Enter, or F6",
  "Back to the notebook": "Escape",
};

function help() {
  return h(
    "dl.keys",
    {},
    Object.entries(KEYS).map(([what, how]) => [h("dt", {}, what), h("dd", {}, how)]),
  );
}

/** @param {import("./app.js").App} app */
export function toolbar(app) {
  const run = h("button.button.primary.run", { onclick: () => (app.running ? app.request("stop") : start(app)) });
  const resume = h("button.button", { onclick: () => start(app, { resume: true }) }, icon("resume"), "Resume");
  const title = h("b.title");
  const contexts = h("span");
  const status = h("button.status", { "aria-live": "polite" });
  const bar = h(".progress", { role: "progressbar", "aria-label": "Progress of the run" }, h("span"));
  status.addEventListener("click", () => app.panel.open(status.dataset.opens));

  const undo = tool("undo", "Undo (Ctrl+Z)", () => app.edit("undo").then(() => app.focus()));
  const redo = tool("redo", "Redo (Ctrl+Y)", () => app.edit("redo").then(() => app.focus()));

  const showRun = () => {
    const share = app.progress.share;
    fill(run, icon(app.running ? "stop" : "play"), app.running ? "Stop" : app.scene.spark ? "Run on Spark" : "Run");
    run.classList.toggle("tj-stop", app.running);
    resume.hidden = app.running || !app.findings.resume;
    resume.title = `Go on from the checkpoint before ${app.findings.resume}`;
    bar.hidden = !app.running;
    bar.classList.toggle("tj-endless", !share);
    bar.firstChild.style.width = share ? `${share * 100}%` : "";
    const [state, opens, text] = summary(app);
    Object.assign(status.dataset, { state, opens });
    fill(status, text);
  };
  const showScene = () => {
    const { contexts: names, context } = app.scene;
    const { inside } = app.scene;
    const crumb = (name, depth) =>
      depth < inside.length
        ? [h("button.crumb", { onclick: () => app.enter(inside.slice(0, depth)) }, name), " / "]
        : name;
    fill(title, [app.setup.file ?? app.setup.name, ...inside].map(crumb));
    undo.disabled = !app.scene.undo;
    redo.disabled = !app.scene.redo;
    const properties = { value: context, title: "Context", "aria-label": "Context" };
    const choices = names.map((name) => [name, name]);
    const choose = (context) => app.request("choose_context", { context });
    fill(contexts, names.length > 1 && select(properties, choices, choose));
  };
  app.on("progress findings", showRun);
  app.on("scene", showScene);
  showRun();
  showScene();

  const togglePalette = () => {
    app.palette.hidden = !app.palette.hidden;
  };
  const exporting = (event) => askToExport(app, event.currentTarget);
  return h(
    ".toolbar",
    { role: "toolbar" },
    tool("side", "Show or hide the palette", togglePalette),
    title,
    run,
    resume,
    contexts,
    status,
    h(".spacer"),
    undo,
    redo,
    h(".divider"),
    tool("tidy", "Tidy the layout", () => tidy(app)),
    tool("minus", "Zoom out (-)", () => app.canvas.zoom(1 / 1.25)),
    tool("plus", "Zoom in (+)", () => app.canvas.zoom(1.25)),
    tool("fit", "Fit (0)", () => app.canvas.fit()),
    tool("full", "Full screen", () => toggleFullScreen(app)),
    tool("help", "Keys and gestures", (event) => popup(app, event.currentTarget, help())),
    h(".divider"),
    h("button.button", { onclick: exporting }, icon("export"), "Export"),
    bar,
  );
}

/** Runs the job as the cell has it at this moment. @param {import("./app.js").App} app */
export async function start(app, values = {}) {
  await app.kernel.sync();
  await app.request("start", values);
  const { error, output } = app.progress;
  if (error || output) app.panel.open("Run");
}

/** @param {import("./app.js").App} app */
function toggleFullScreen(app) {
  app.canvas.following = true;
  const change = document.fullscreenElement ? document.exitFullscreen() : app.root.requestFullscreen();
  change.catch(() => app.toast("This page does not allow full screen."));
}

/** @param {import("./app.js").App} app @returns {[string, string, string]} a state, the tab with more, and words */
function summary(app) {
  const { state, seconds, share, written, logic } = app.progress;
  const errors = app.findings.errors.length;
  if (app.running)
    return [state, "Run", `Running ${share ? `${Math.floor(share * 100)}% ` : ""}· ${seconds.toFixed(1)} s`];
  if (errors) return ["FAILED", "Problems", plural(errors, "problem")];
  if (!state || logic !== app.scene.logic) return ["", "Run", ""];
  const words = { COMPLETED: `Completed in ${seconds.toFixed(2)} s`, FAILED: "Failed", STOPPED: "Stopped" };
  return [state, "Run", `${words[state]} · ${plural(written, "row")} written`];
}

/** @param {import("./app.js").App} app @param {Element} anchor */
function askToExport(app, anchor) {
  const write = async (path, overwrite) => {
    await app.kernel.sync();
    const result = await app.request("export", { path, overwrite });
    if (result?.exists) menu(app, anchor, [`${path} exists`, { label: "Replace it", action: () => write(path, true) }]);
    else if (result) app.toast(`Wrote ${result.path}`);
  };
  const note = app.scene.spark
    ? "A Python script for spark-submit."
    : "A Python script that runs this job without Jupyter. A .pyz file has the runtime inside.";
  prompt(app, anchor, { title: "Export to", value: `${app.setup.name}.py`, verb: "Export", note }, write);
}
