/** The rows of a port, a page at a time, under a profile of each column. */

import { compact, copyText, debounced, fill, h, icon, plural, problemBox, svg, tool, turns } from "./dom.js";

const PAGE = 50;

export class Grid {
  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.app = app;
    this.turn = turns();
    const search = debounced(() => this.look({ search: this.search.value, start: 0 }), 200);
    this.search = h("input", { placeholder: "Filter rows", "aria-label": "Filter rows", oninput: search });
    this.body = h(".rows", { tabIndex: 0, "aria-label": "Rows" });
    this.note = h("span.note");
    this.pager = h("span.pager");
    const copy = () => {
      copyText(`${app.setup.variable}.df("${app.prefix}${this.ref}")`);
      app.toast("Copied the Python that gives these rows as a DataFrame. Paste it into a cell.");
    };
    const refresh = () => app.request("refresh").then(() => app.recheck());
    const foot = h(
      ".foot",
      {},
      h("label.search", {}, icon("search"), this.search),
      this.note,
      h(".spacer"),
      this.pager,
      tool("copy", "Copy as DataFrame", copy),
      tool("refresh", "Read again", refresh),
    );
    this.element = h(".grid", {}, this.body, foot);
    app.on("lineage", () => this.markColumn());
  }

  /** @param {string} ref */
  show(ref) {
    if (ref !== this.ref) {
      this.view = { start: 0, sort: null, descending: false, search: "" };
      this.search.value = "";
      this.page = this.profiles = null;
      this.app.trace(null);
    }
    this.ref = ref;
    this.look({});
  }

  async look(changes, retries = 1) {
    const current = this.turn();
    this.current = current;
    Object.assign(this.view, changes);
    this.element.setAttribute("aria-busy", "true");
    try {
      const page = await this.app.ask("rows", { ref: this.ref, size: PAGE, ...this.view });
      await this.app.released();
      if (!current()) return;
      if (!page.rows.length && this.view.start) return this.look({ start: 0 });
      if (page.version !== this.page?.version) this.profiles = null;
      this.page = page;
      this.draw();
      if ("start" in changes) this.body.scrollTop = 0;
      await this.profile(false);
      this.complete();
    } catch (error) {
      if (!current()) return;
      // A request for another port that was overtaken by this one may have stopped it.
      if (error.stopped && retries && !this.app.running) return this.look({}, 0);
      this.page = null;
      const again = h("button.button", { onclick: () => this.look({}) }, "Read the rows");
      fill(this.body, h(".blank", {}, error.stopped ? again : problemBox(error)));
      fill(this.note);
      fill(this.pager);
    } finally {
      if (current()) this.element.removeAttribute("aria-busy");
    }
  }

  /** Replaces the figures from the first rows with exact ones, which takes reading all the rows. */
  complete() {
    if (this.app.visited && !this.app.running && this.page && this.profiles && !this.profiles.exact) this.profile(true);
  }

  /** @param {boolean} exact */
  async profile(exact) {
    const { current } = this;
    if (this.profiles && (this.profiles.exact || !exact)) return;
    try {
      const profiles = await this.app.ask("profiles", { ref: this.ref, exact });
      await this.app.released();
      if (!current()) return;
      this.profiles = profiles;
      if (profiles.exact && this.page.count === null) this.page.count = profiles.rows;
      this.draw();
    } catch (error) {
      if (current() && !error.stopped) fill(this.note, h("span.failure", { title: error.text }, error.message));
    }
  }

  draw() {
    const { columns, rows, count } = this.page;
    const { start, search } = this.view;
    const cells = (row) => row.map((value, index) => cell(value, columns[index]));
    const lines = rows.map((row, index) => h("tr", {}, h("th.number", {}, start + index + 1), cells(row)));
    const head = h("tr", {}, h("th"), ...columns.map((column, index) => this.header(column, index)), h("th.rest"));
    const onclick = ({ target }) => {
      const column = target.closest("button") ? null : columns[target.closest("td, th")?.cellIndex - 1];
      if (column && getSelection().isCollapsed) this.trace(column.name);
    };
    const none = !rows.length && h(".blank", {}, search ? "No row matches." : "No rows.");
    const focused = this.body.contains(document.activeElement);
    const { scrollTop, scrollLeft } = this.body;
    fill(this.body, h("table", { onclick, "data-ref": this.ref }, h("thead", {}, head), h("tbody", {}, lines)), none);
    Object.assign(this.body, { scrollTop, scrollLeft });
    if (focused) this.body.focus({ preventScroll: true });
    const [back, on] = [-PAGE, PAGE].map((step) =>
      tool(step < 0 ? "left" : "right", step < 0 ? "Previous page" : "Next page", () =>
        this.look({ start: start + step }),
      ),
    );
    back.disabled = !start;
    on.disabled = count !== null && start + PAGE >= count;
    const all = count === null ? "more than 1,000 rows" : plural(count, "row");
    const range = `${(start + 1).toLocaleString("en")}–${(start + rows.length).toLocaleString("en")} of `;
    if (this.pager.contains(document.activeElement)) this.body.focus({ preventScroll: true });
    fill(this.pager, back.disabled && on.disabled ? all : [range + all, back, on]);
    this.markColumn();
  }

  header(column, index) {
    const { sort, descending } = this.view;
    const sorted = sort === column.name;
    const next = { sort: sorted && descending ? null : column.name, descending: sorted && !descending, start: 0 };
    const name = h(
      "button.name",
      { title: `Sort by ${column.name}`, onclick: () => this.look(next) },
      h("span", {}, column.name),
      sorted && icon(descending ? "down" : "up"),
    );
    const order = sorted ? (descending ? "descending" : "ascending") : "none";
    const type = h(".type", {}, column.type, column.pattern && ` ${column.pattern}`);
    return h("th.column", { "aria-sort": order }, name, type, figures(this.profiles?.columns[index], this.profiles));
  }

  /** @param {string} column */
  async trace(column) {
    const again = this.app.lineage && column === this.traced;
    this.traced = column;
    this.app.trace(again ? null : ((await this.app.request("lineage", { ref: this.ref, column })) ?? null));
  }

  markColumn() {
    if (!this.page) return;
    const { lineage } = this.app;
    const place = lineage ? this.page.columns.findIndex((column) => column.name === this.traced) + 1 : -1;
    for (const one of this.body.querySelectorAll("td, th")) one.classList.toggle("tj-traced", one.cellIndex === place);
    const origin = lineage && `${this.traced} comes from ${lineage.origins.join(", ") || "no input column"}`;
    const sample =
      this.profiles && !this.profiles.exact && `Figures are from the first ${plural(this.profiles.rows, "row")}`;
    fill(this.note, origin && h("span.origin", { title: origin }, origin), sample && h("span.sample", {}, sample));
  }
}

/** @param {string | null} value */
function cell(value, column) {
  const tag = column.kind === "number" ? "td.numeric" : column.name === "errorMessage" ? "td.reason" : "td";
  if (value === null) return h(tag, {}, h("span.null", {}, "null"));
  if (value === "") return h(tag, {}, h("span.empty", {}, "empty"));
  return h(tag, { title: value.length > 30 ? value : null }, value);
}

function figures(profile, all) {
  if (!profile) return h(".figures");
  const { nulls, distinct, min, max, bins, top } = profile;
  const counts = bins ?? top.map(([, count]) => count);
  const [tallest, width] = [Math.max(1, ...counts), 100 / Math.max(counts.length, bins ? 1 : 6)];
  const bars = counts.map((count, index) => {
    const height = count ? Math.max(1.5, (20 * count) / tallest) : 0;
    const title = svg("title", {});
    title.textContent = `${top ? `${top[index][0]}: ` : ""}${plural(count, "row")}`;
    return svg("rect", { x: index * width, y: 20 - height, width: width - 1.2, height }, title);
  });
  const chart = svg(
    "svg",
    { viewBox: "0 0 100 20", preserveAspectRatio: "none", class: bins ? "" : "tj-top" },
    ...bars,
  );
  const range = h(
    ".range",
    { title: `From ${min} to ${max}` },
    min !== null && [h("span", {}, min), h("span", {}, max)],
  );
  const tally = `${compact(distinct)} distinct · ${compact(nulls)} null`;
  return h(all.exact ? ".figures" : ".figures.sampled", {}, chart, range, h(".tally", {}, tally));
}
