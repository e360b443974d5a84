/** The monitoring console. Text from the log only ever goes into text nodes. */

const STATES = ["RUNNING", "COMPLETED", "FAILED", "STOPPED", "CRASHED"];
const PERIODS = { "Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30 };
const SHAPES = new Set(["svg", "g", "rect", "path", "circle", "text", "title", "line"]);
const PAGE = 50;
const DAY = 86_400_000;

/** @returns {Element} */
function h(tag, attributes = {}, ...children) {
  const made = SHAPES.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat(3).filter((child) => child != null && child !== false));
  return made;
}

/** The log's times have no zone, so all are read alike. */
const time = (text) => Date.parse(`${text.slice(0, 23).replace(" ", "T")}Z`);
const stamp = (text) => text.slice(0, 19);
const number = (value) => (value == null ? "" : Math.round(value).toLocaleString("en"));
const most = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const badge = (state) => h("span", { class: `tm-state tm-${state}` }, state);
const empty = (text) => h("p", { class: "tm-empty" }, text);
const section = (title, ...content) => h("section", {}, h("h3", {}, title), content);
const odd = (run) => run.odd_seconds || run.odd_rows;

function span(seconds) {
  if (seconds == null) return "";
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds && seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function remark(run) {
  const notes = [
    run.odd_seconds && `takes ${span(run.usual_seconds)}`,
    run.odd_rows && `writes ${number(run.usual_rows)} rows`,
  ];
  return odd(run) ? `Unusual: it mostly ${notes.filter(Boolean).join(" and ")}` : (run.error_msg ?? "").split("\n")[0];
}

/** A head that starts with # is that of a column of numbers. */
function table(heads, rows, attributes = () => ({})) {
  const kind = (place) => ({ class: heads[place][0] === "#" ? "tm-number" : place === heads.length - 1 && "tm-wide" });
  const head = h(
    "tr",
    {},
    heads.map((text, place) => h("th", kind(place), text.replace("#", ""))),
  );
  const body = rows.map((cells, row) =>
    h(
      "tr",
      attributes(row),
      cells.map((cell, place) => h("td", kind(place), cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

function history(runs, now, open) {
  const seconds = (run) => (run.processing_state === "RUNNING" ? (now - time(run.start_time)) / 1000 : run.seconds);
  const rows = runs.map((run) => [
    h("button", { class: "tm-link" }, run.parent_run_id ? `↳ ${run.job_name}` : run.job_name),
    badge(run.processing_state),
    run.context,
    stamp(run.start_time),
    span(seconds(run)),
    run.end_time && number(run.rows_affected),
    h("span", { class: odd(run) && "tm-odd", title: run.error_msg }, remark(run)),
  ]);
  const heads = ["Job", "State", "Context", "Started", "#Duration", "#Rows", "Remark"];
  return table(heads, rows, (row) => ({ class: "tm-run", onclick: () => open(runs[row].run_id) }));
}

function chart(runs, field, oddness, format, open) {
  const [first, last] = [time(runs[0].start_time), time(runs.at(-1).start_time)];
  const top = most(runs.map((run) => run[field])) || 2;
  const x = (run) => 72 + ((time(run.start_time) - first) / (last - first || 1)) * 416;
  const y = (value) => 124 - (value / top) * 112;
  const rules = [0, top / 2, top].map((value) => [
    h("line", { x1: 66, x2: 494, y1: y(value), y2: y(value), class: "tm-rule" }),
    h("text", { x: 60, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const dots = runs.map((run) => {
    const look = { r: run[oddness] ? 5.5 : 3, class: `tm-dot tm-${run[oddness] ? "odd" : run.processing_state}` };
    const title = h("title", {}, `${stamp(run.start_time)}: ${format(run[field])}. ${remark(run)}`);
    return h("circle", { cx: x(run), cy: y(run[field]), ...look, onclick: () => open(run.run_id) }, title);
  });
  return h(
    "svg",
    { viewBox: "0 0 500 148" },
    rules,
    h("path", { class: "tm-line", d: `M${runs.map((run) => `${x(run)},${y(run[field])}`).join("L")}` }),
    dots,
    h("text", { x: 66, y: 143 }, stamp(runs[0].start_time)),
    h("text", { x: 494, y: 143, "text-anchor": "end" }, stamp(runs.at(-1).start_time)),
  );
}

function trends(runs, open) {
  const jobs = [
    ...Map.groupBy(
      runs.filter((run) => run.end_time),
      (run) => run.job_name,
    ),
  ];
  const shown = jobs
    .slice(0, 12)
    .map(([job, own]) =>
      h(
        "div",
        { class: "tm-pair" },
        section(`${job}: duration`, chart(own.toReversed(), "seconds", "odd_seconds", span, open)),
        section(`${job}: rows written`, chart(own.toReversed(), "rows_affected", "odd_rows", number, open)),
      ),
    );
  return [
    shown,
    empty(`Unusual runs are orange, and failed ones red.${jobs.length > 12 ? " Choose a job to see others." : ""}`),
  ];
}

function errorReport(errors, unit) {
  const monday = (day) =>
    new Date(Date.parse(day) - ((new Date(day).getUTCDay() + 6) % 7) * DAY).toISOString().slice(0, 10);
  const period = ({ day }) => (unit === "Month" ? day.slice(0, 7) : unit === "Week" ? monday(day) : day);
  const groups = Map.groupBy(errors, (error) => JSON.stringify([period(error), error.job_name, error.type]));
  const rows = [...groups]
    .slice(0, 500)
    .map(([key, own]) => [...JSON.parse(key), number(own.reduce((sum, one) => sum + one.count, 0)), own[0].message]);
  return rows.length ? table([unit, "Job", "Type", "#Count", "Latest message"], rows) : empty("No errors or warnings.");
}

/** @param {any} element an SVG element as scene/svg.py gives it, or text */
function drawing(element) {
  if (typeof element === "string") return element;
  const [tag, attributes, ...children] = element;
  return h(tag, { ...attributes, class: attributes.class?.replace(/\S+/g, "tm-$&") }, children.map(drawing));
}

function timeline(run, components, now) {
  const start = time(run.start_time);
  const ending = (one) => (one.end_time ? time(one.end_time) : one.state === "RUNNING" ? now : time(one.start_time));
  const whole = most(components.map(ending)) - start || 1;
  const rows = components.map((one) => {
    const [from, length] = [time(one.start_time) - start, ending(one) - time(one.start_time)];
    const style = `margin-left: ${(99 * from) / whole}%; width: ${(99 * length) / whole}%; background: ${one.heat}`;
    const bar = h("div", { class: "tm-bar", style, title: `${span(length / 1000)}, from ${span(from / 1000)}` });
    return [one.component, badge(one.state), number(one.passes), span(one.work_ms / 1000), bar];
  });
  return table(["Component", "State", "#Passes", "#Work", `From 0 to ${span(whole / 1000)}`], rows);
}

function oneRun(run, view, open, resume) {
  const { components, graph, messages } = view.details[run.run_id] ?? {};
  const family = view.runs.filter((other) => other.parent_run_id === run.run_id || other.run_id === run.parent_run_id);
  const facts = [
    run.context,
    stamp(run.start_time),
    span(run.seconds),
    run.end_time && `${number(run.rows_affected)} rows`,
    run.run_id,
  ];
  const said = messages?.map((one) => [stamp(one.moment), one.type, one.origin, one.message]);
  return [
    h(
      "header",
      {},
      h("button", { onclick: () => open(null) }, "← Back"),
      h("h2", {}, run.job_name),
      badge(run.processing_state),
      h("span", { class: "tm-facts" }, facts.filter(Boolean).join(" · ")),
      view.resumable === run.run_id && h("button", { class: "tm-primary", onclick: resume }, "Resume"),
    ),
    run.error_msg && h("pre", {}, run.error_msg),
    odd(run) && h("p", { class: "tm-empty tm-odd" }, remark(run)),
    !components && empty("resumable" in view ? "Loading…" : "This page has the components of only the latest runs."),
    components?.length > 0 && [
      section("Time spent", h("div", { class: "tm-graph" }, drawing(graph))),
      section("Timeline", timeline(run, components, time(view.now))),
    ],
    said?.length > 0 && section("Messages", table(["Time", "Type", "Origin", "Message"], said)),
    family.length > 0 && section("Parent and child runs", history(family.slice(0, PAGE), time(view.now), open)),
  ];
}

/** Draws the console into `el`. `ask` tells a kernel, if there is one, what the user is looking at. */
export function mount(el, ask = () => {}) {
  const filters = {};
  let [view, tab, chosen, shown, unit, pressed] = [null, "Runs", null, PAGE, "Day", false];
  const change = (action) => (event) => {
    action(event);
    draw();
    ask({ name: "look", filters, run: chosen });
  };
  const open = change((id) => (chosen = id));
  const choice = (name, label, any) =>
    h(
      "select",
      { "aria-label": label, onchange: change((event) => (filters[name] = event.target.value)) },
      new Option(any, ""),
    );
  const selects = {
    job_name: choice("job_name", "Job", "All jobs"),
    processing_state: choice("processing_state", "State", "All states"),
    context: choice("context", "Context", "All contexts"),
    period: choice("period", "Period", "Any time"),
  };
  const tabs = ["Runs", "Trends", "Errors"].map((name) =>
    h("button", { role: "tab", onclick: change(() => ([tab, chosen] = [name, null])) }, name),
  );
  const [problem, body, count] = [
    h("pre", { hidden: "" }),
    h("div", { class: "tm-body" }, empty("Loading…")),
    h("span", { class: "tm-facts" }),
  ];
  const root = h(
    "div",
    { class: "tm-root" },
    h("nav", {}, h("div", { role: "tablist" }, tabs), count, Object.values(selects)),
    problem,
    body,
  );
  // Redrawing between a press and its release would swallow the click.
  body.addEventListener("pointerdown", () => (pressed = true));
  for (const name of ["pointerup", "pointerleave"]) body.addEventListener(name, () => (pressed = false));
  el.append(root);

  function content() {
    const since = filters.period ? time(view.now) - PERIODS[filters.period] * DAY : 0;
    const fits = (row, moment) =>
      time(moment) >= since &&
      Object.keys(selects).every((name) => !filters[name] || !(name in row) || row[name] === filters[name]);
    const runs = view.runs.filter((run) => fits(run, run.start_time));
    const run = view.runs.find((one) => one.run_id === chosen);
    count.textContent = `${number(runs.length)} of ${number(view.total)} runs`;
    const resume = () => {
      ask({ name: "resume", run: chosen });
      open(null);
    };
    if (run) return oneRun(run, view, open, resume);
    if (tab === "Errors") {
      const by = (name) =>
        h("button", { "aria-pressed": String(name === unit), onclick: change(() => (unit = name)) }, name);
      return [
        h("header", {}, ["Day", "Week", "Month"].map(by)),
        errorReport(
          view.errors.filter((one) => fits(one, one.latest)),
          unit,
        ),
      ];
    }
    if (!runs.length) return empty(view.total ? "No run matches these filters." : "No job has run yet.");
    if (tab === "Trends") return trends(runs, open);
    const more = h("header", {}, h("button", { onclick: change(() => (shown += 4 * PAGE)) }, "Show more"));
    return [history(runs.slice(0, shown), time(view.now), open), runs.length > shown && more];
  }

  function draw() {
    if (!view) return;
    const offered = {
      job_name: view.jobs,
      processing_state: STATES,
      context: view.contexts,
      period: Object.keys(PERIODS),
    };
    for (const [name, select] of Object.entries(selects)) {
      const present = new Set([...select.options].map((option) => option.value));
      select.append(
        ...(offered[name] ?? []).filter((value) => !present.has(value)).map((value) => new Option(value, value)),
      );
    }
    for (const button of tabs) button.setAttribute("aria-selected", button.textContent === tab);
    body.replaceChildren(h("div", {}, content()));
  }

  return {
    show(latest) {
      [view, problem.hidden] = [latest, true];
      if (!pressed) draw();
    },
    showProblem(text) {
      [problem.textContent, problem.hidden] = [text, false];
    },
  };
}

export default {
  render({ model, el }) {
    const monitor = mount(el, (request) => model.send(request));
    const receive = ({ view, problem }) => (view ? monitor.show(view) : monitor.showProblem(problem));
    model.on("msg:custom", receive);
    model.send({ name: "open" });
    return () => {
      model.off("msg:custom", receive);
      model.send({ name: "close" });
    };
  },
};
