/** Keeps the cytoscape instance equal to the scene, and turns its selection into the app's. */

import { compact, fill, h, plural, problemBox } from "./dom.js";
import { colours, curve, face, shortened, stylesheet } from "./look.js";

const [LOWEST, HIGHEST] = [300, 560];
const MARGIN = 22;

export class Canvas {
  /** @param {import("./app.js").App} app @param {any} cy @param {HTMLElement} host */
  constructor(app, cy, host) {
    Object.assign(this, { app, cy, host });
    /** Whether the view follows the job, which it does until the user pans, zooms or places something. */
    this.following = true;
    this.tip = h(".tip", { hidden: true });
    app.stage.append(this.tip);
    cy.off("click"); // the stock tooltip writes data into innerHTML
    cy.minZoom(0.08).maxZoom(2.5);
    app.signal.addEventListener("abort", () => cy.destroy());
  }

  start() {
    const { app, cy, host } = this;
    const signal = app.signal;
    this.restyle();
    this.draw();
    const themes = new MutationObserver(() => requestAnimationFrame(() => this.restyle()));
    themes.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-vscode-theme-kind"] });
    const sizes = new ResizeObserver(() => {
      // A notebook takes cells that are far from view out of the page, where they have no colours.
      if (!this.coloured) this.restyle();
      cy.resize();
      if (this.following) this.fit();
    });
    sizes.observe(host);
    signal.addEventListener("abort", () => [themes, sizes].map((observer) => observer.disconnect()));
    app.on("scene", () => this.draw());
    app.on("findings progress", () => this.annotate());
    app.on("lineage", () => this.showLineage());
    cy.on("position", ".component", ({ target }) => target.grabbed() && this.bend(target.connectedEdges()));
    cy.on("select unselect remove", () => this.selectionChanged());
    cy.on("dragpan scrollzoom pinchzoom", () => {
      this.following = false;
    });
    cy.on("mouseover", ".component", ({ target }) => this.explain(target));
    cy.on("mouseout grab viewport", () => {
      this.tip.hidden = true;
    });
    // Without this, clicks miss once the notebook has scrolled.
    const remeasure = () => cy.renderer().invalidateContainerClientCoordsCache();
    for (const name of ["pointerenter", "pointerdown"]) host.addEventListener(name, remeasure, { signal });
    const wheel = (event) => {
      const zooms = event.ctrlKey || event.metaKey || document.fullscreenElement;
      if (!host.contains(event.target)) return;
      event.stopPropagation();
      if (!zooms) return;
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-60, Math.min(60, event.deltaY)) / 300), this.onHost(event));
    };
    app.root.addEventListener("wheel", wheel, { signal, capture: true, passive: false });
  }

  restyle() {
    this.coloured = this.app.root.isConnected;
    this.theme = colours(this.app.root);
    this.cy.style().fromJson(stylesheet(this.theme, this.app.setup.tile)).update();
    this.annotate();
  }

  draw() {
    const { cy } = this;
    const { nodes, links } = this.app.scene;
    const boxOf = (node) => `box:${node.box}`;
    const wanted = new Set([...nodes.flatMap((node) => [node.name, boxOf(node)]), ...links.map((link) => link.id)]);
    const absent = (id) => cy.$id(id).empty();
    cy.batch(() => {
      const boxes = [...new Set(nodes.map(boxOf))].filter(absent);
      cy.add(boxes.map((id) => ({ data: { id }, classes: "box", selectable: false, grabbable: false })));
      const fresh = nodes.filter((node) => absent(node.name));
      cy.add(
        fresh.map((node) => ({
          data: { id: node.name, parent: boxOf(node), ...this.nodeData(node) },
          position: { x: node.x, y: node.y },
          classes: "component",
        })),
      );
      for (const node of nodes) {
        const element = cy.$id(node.name);
        if (element.data("parent") !== boxOf(node)) element.move({ parent: boxOf(node) });
        const { x, y } = element.position();
        if (!element.grabbed() && (x !== node.x || y !== node.y)) element.position({ x: node.x, y: node.y });
      }
      cy.remove(cy.elements().filter((element) => !wanted.has(element.id())));
      const added = links.filter((link) => absent(link.id));
      cy.add(added.map(({ id, source, target, ...link }) => ({ data: { id, source, target, ...linkData(link) } })));
      for (const link of links) update(cy.$id(link.id), linkData(link));
      this.bend(cy.edges());
      this.annotate();
    });
    if (this.following) this.fit(true);
  }

  /** @param {import("./app.js").Node} node */
  nodeData(node) {
    const { app } = this;
    const ran = app.progress.logic === app.scene.logic ? app.progress.nodes?.[app.prefix + node.name] : undefined;
    const noticed = app.findings.notices.some((notice) => notice.node === node.name) ? "NOTICE" : undefined;
    const mark = app.errorsOf(node.name).length ? "FAULTY" : (ran ?? noticed);
    const { colour, active } = node;
    const label = shortened(node.label, this.theme);
    const image = face(node.face + (app.setup.badges[mark] ?? ""), this.theme);
    return { label, colour, active, mark: mark ?? "", face: image };
  }

  /** Puts on the badges, and the counts of a run of the job as it is now. */
  annotate() {
    const { cy, app } = this;
    const { counts = {}, rates = {} } = app.progress.logic === app.scene.logic ? app.progress : {};
    cy.batch(() => {
      for (const node of app.scene.nodes) update(cy.$id(node.name), this.nodeData(node));
      for (const link of app.scene.links) {
        const [count, rate] = [counts[app.prefix + link.ref], rates[app.prefix + link.ref]];
        const rows = count !== undefined && plural(count, "row");
        const speed = rate && `${compact(Math.round(rate))} rows/s`;
        update(cy.$id(link.id), { caption: [link.label, rows, speed].filter(Boolean).join("\n") });
      }
    });
  }

  bend(edges) {
    for (const edge of edges) update(edge, curve(edge.data(), edge.source().position(), edge.target().position()));
  }

  showLineage() {
    const { cy } = this;
    const lineage = this.app.lineage;
    cy.batch(() => {
      cy.elements().removeClass("traced dimmed");
      if (!lineage) return;
      cy.$(".component, edge").addClass("dimmed");
      for (const id of [...Object.keys(lineage.nodes), ...lineage.links])
        cy.$id(id).removeClass("dimmed").addClass("traced");
    });
  }

  explain(element) {
    const { app, tip } = this;
    const failure = app.progress.error?.node === app.prefix + element.id() && element.data("mark") === "FAILED";
    const problems = [...app.errorsOf(element.id()), ...(failure ? [app.progress.error] : [])];
    const notices = app.findings.notices.filter((notice) => notice.node === element.id());
    fill(
      tip,
      problems.slice(0, 3).map(problemBox),
      notices.map((notice) => h(".notice", {}, notice.message)),
    );
    tip.hidden = !tip.firstChild;
    const { x, y } = element.renderedPosition();
    const above = y - element.renderedHeight() / 2 - 10 - tip.offsetHeight;
    tip.style.left = `${Math.max(4, Math.min(x - 30, this.host.clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${above > 0 ? above : y + 60 * this.cy.zoom()}px`;
  }

  /** @param {boolean} [grow] whether the canvas may change its height to suit the job */
  fit(grow = false) {
    const { cy, host } = this;
    if (!host.clientWidth) return;
    if (cy.elements().empty()) return void cy.viewport({ zoom: 1, pan: { x: 110, y: 90 } });
    const box = cy.elements().boundingBox();
    const across = Math.min(1.1, (host.clientWidth - 2 * MARGIN) / box.w);
    if (grow && !this.app.root.classList.contains("tj-resized")) {
      const height = Math.max(LOWEST, Math.min(HIGHEST, box.h * across + 2 * MARGIN), this.height ?? 0);
      this.height = Math.round(height);
      this.app.root.style.setProperty("--tj-stage-height", `${this.height}px`);
      if (host.clientHeight !== cy.height()) cy.resize();
    }
    const zoom = Math.max(cy.minZoom(), Math.min(across, (host.clientHeight - 2 * MARGIN) / box.h));
    const pan = {
      x: (host.clientWidth - zoom * (box.x1 + box.x2)) / 2,
      y: (host.clientHeight - zoom * (box.y1 + box.y2)) / 2,
    };
    cy.viewport({ zoom, pan });
    this.following = true;
  }

  /** @param {number} factor */
  zoom(factor, renderedPosition = { x: this.cy.width() / 2, y: this.cy.height() / 2 }) {
    this.following = false;
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition });
  }

  /** Selects these components or links, and brings them into view. @param {string[]} ids */
  select(ids) {
    const { cy } = this;
    const chosen = cy.collection(ids.flatMap((id) => cy.$id(id).toArray()));
    cy.$(":selected").difference(chosen).unselect();
    chosen.select();
    const [box, view] = [chosen.boundingBox(), cy.extent()];
    if (chosen.empty() || (box.x1 > view.x1 && box.x2 < view.x2 && box.y1 > view.y1 && box.y2 < view.y2)) return;
    const shift = (low, high, first, last) => Math.max(0, first - low + 10) - Math.max(0, high - last + 10);
    const [x, y] = [shift(box.x1, box.x2, view.x1, view.x2), shift(box.y1, box.y2, view.y1, view.y2)];
    cy.panBy({ x: x * cy.zoom(), y: y * cy.zoom() });
  }

  selected() {
    const ids = (selector) => this.cy.$(selector).map((element) => element.id());
    return { nodes: ids(".component:selected"), links: ids("edge:selected") };
  }

  /** @param {{x: number, y: number}} place */
  snap({ x, y }) {
    return [x, y].map((value) => Math.round(value / 10) * 10);
  }

  /** One gesture selects and unselects several elements, so the app hears of it once they are done. */
  selectionChanged() {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      if (this.cy.destroyed()) return;
      const selection = this.selected();
      if (JSON.stringify(selection) === JSON.stringify(this.app.selection)) return;
      this.app.selection = selection;
      this.app.emit("selection");
    });
  }

  /** @param {{clientX: number, clientY: number}} event */
  onHost({ clientX, clientY }) {
    const frame = this.host.getBoundingClientRect();
    return { x: clientX - frame.left, y: clientY - frame.top };
  }

  /** The place in the job's own coordinates. @param {{clientX: number, clientY: number}} event */
  place(event) {
    const [{ x, y }, pan, zoom] = [this.onHost(event), this.cy.pan(), this.cy.zoom()];
    return { x: (x - pan.x) / zoom, y: (y - pan.y) / zoom };
  }

  /** @param {{x: number, y: number}} place */
  componentAt({ x, y }, slack = 12) {
    const near = (node) => Math.max(Math.abs(node.position("x") - x), Math.abs(node.position("y") - y));
    return this.cy.$(".component").filter((node) => near(node) < this.app.setup.tile / 2 + slack)[0];
  }

  /** The link that passes near a place. @param {{x: number, y: number}} place */
  linkAt({ x, y }, selector = 'edge[kind != "trigger"]', slack = 26) {
    const distance = (edge) => {
      const points = [edge.sourceEndpoint(), edge.midpoint(), edge.targetEndpoint()];
      const spots = [0, 1].flatMap((leg) =>
        [0, 0.2, 0.4, 0.6, 0.8, 1].map((t) => ["x", "y"].map((k) => points[leg][k] * (1 - t) + points[leg + 1][k] * t)),
      );
      return Math.min(...spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y)));
    };
    const { ele, value } = this.cy.$(selector).min(distance);
    return value < slack ? ele : undefined;
  }
}

/** @param {import("./app.js").Link} link */
function linkData({ kind, colour, ink, dashes, route }) {
  return { kind, colour, ink, dashes, dashed: dashes.length > 0, route };
}

/** Setting data restyles an element, so what has not changed is left alone. */
function update(element, data) {
  if (element.empty()) return;
  if (Object.entries(data).some(([key, value]) => String(element.data(key)) !== String(value))) element.data(data);
}
