/** How the graph is drawn: the cytoscape stylesheet, in the colours of the notebook's theme. */

const NAMES = ["text", "muted", "canvas", "box", "border", "accent", "link", "lookup", "danger", "success", "trace"];
export const TILE = 44;
const [WIDTH, HEIGHT] = [180, 120];
const LONGEST_TYPE = 22;
const LONGEST_NAME = 150;
const MARKS = {
  FAULTY: ["danger", "M0 -4v4.5M0 4v.1"],
  FAILED: ["danger", "M-3 -3l6 6M3 -3l-6 6"],
  COMPLETED: ["success", "M-3.5 0l2.5 2.8 4.5-5.3"],
  RUNNING: ["accent", "M-1.5 -3v6l4-3z"],
  STOPPED: ["muted", "M-2 -2h4v4h-4z"],
  NOTICE: ["lookup", "M0 -4v.1M0 -.5v4.5"],
};

/** The theme's colours. A canvas cannot read CSS variables, nor most of what they may hold. @param {HTMLElement} root */
export function colours(root) {
  const probe = root.appendChild(document.createElement("span"));
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const found = { font: getComputedStyle(root).fontFamily.replace(/["']/g, "") };
  for (const name of NAMES) {
    probe.style.color = `var(--tj-${name})`;
    for (const colour of [found.canvas ?? getComputedStyle(root).backgroundColor, getComputedStyle(probe).color]) {
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    found[name] = `rgb(${pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
  }
  probe.remove();
  return found;
}

/**
 * A component's drawing, type and badge, as one image that reaches beyond its tile.
 * @param {import("./app.js").Node} node @param {string | undefined} mark @param {Record<string, string>} theme
 */
export function face(node, mark, theme) {
  const pen = 'fill="none" stroke="#fff" stroke-linecap="round" stroke-linejoin="round"';
  const [ink, path] = MARKS[mark] ?? [];
  const badge = `<g transform="translate(20 -20)"><circle r="9" fill="${theme[ink]}" stroke="${theme.box}"
    stroke-width="2"/><path d="${path}" ${pen} stroke-width="2"/></g>`;
  const image = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}">
    <g transform="translate(${WIDTH / 2} ${HEIGHT / 2})">
    <path transform="scale(1.08) translate(-12 -12)" d="${node.drawing}" ${pen} stroke-width="1.6"/>
    <text y="53" text-anchor="middle" font-size="10" font-family="${theme.font}"
      fill="${theme.muted}">${caption(node.type)}</text>
    ${path ? badge : ""}</g></svg>`;
  return `data:image/svg+xml;utf8,${encodeURIComponent(image)}`;
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/** A long name is cut in its middle, since names such as Talend's differ only at their end. @param {string} name */
export function shortened(name, theme) {
  ruler.font = `600 13px ${theme.font}`;
  const fits = (text) => ruler.measureText(text).width <= LONGEST_NAME;
  if (fits(name)) return name;
  const [, start, end] = name.match(/^(.*?)(_\d{1,4}(?:_\w{1,6})?|.{0,4})$/su);
  const letters = [...start].slice(0, 60);
  while (letters.length && !fits(`${letters.join("")}…${end}`)) letters.pop();
  return `${letters.join("")}…${end}`;
}

/** @param {string} type */
function caption(type) {
  const name = type.replace(/_of_Talend$/, "").replace(/[^\p{L}\p{N}_?]/gu, "");
  return name.length > LONGEST_TYPE ? `${name.slice(0, LONGEST_TYPE - 2)}…` : name;
}

/** @param {Record<string, string>} theme */
export function stylesheet(theme) {
  const inked = (colour) => ({ "line-color": colour, "target-arrow-color": colour });
  const glow = (colour, padding) => ({
    "underlay-color": colour,
    "underlay-opacity": 0.3,
    "underlay-padding": padding,
  });
  const rules = {
    core: { "active-bg-opacity": 0, "selection-box-color": theme.accent, "selection-box-opacity": 0.15 },
    "node, edge": { "overlay-opacity": 0, "font-family": theme.font, "min-zoomed-font-size": 5 },
    ".component": {
      shape: "round-rectangle",
      width: TILE,
      height: TILE,
      "background-color": "data(colour)",
      "background-image": (node) => node.data("face"),
      "background-width": WIDTH,
      "background-height": HEIGHT,
      "background-clip": "none",
      "background-image-containment": "over",
      "bounds-expansion": [10, 38, 36, 38],
      label: "data(label)",
      color: theme.text,
      "font-size": 13,
      "font-weight": 600,
      "text-valign": "bottom",
      "text-margin-y": 5,
      "text-events": "yes",
    },
    ".component[!active]": { opacity: 0.38 },
    ".component:selected, .component.aimed": glow(theme.accent, 6),
    ".component.traced": glow(theme.trace, 7),
    ".box": {
      shape: "round-rectangle",
      "background-color": theme.box,
      "border-color": theme.border,
      "border-width": 1,
      padding: 8,
      events: "no",
    },
    edge: {
      ...inked(theme.link),
      width: 1.7,
      "curve-style": "unbundled-bezier",
      "edge-distances": "node-position",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.9,
      "target-distance-from-node": 2,
      "font-size": 10.5,
      "line-height": 1.15,
      color: theme.muted,
      "text-wrap": "wrap",
      "text-background-color": theme.box,
      "text-background-opacity": 1,
      "text-background-padding": 2,
      "text-background-shape": "roundrectangle",
      "text-events": "yes",
    },
    "edge[caption]": { label: "data(caption)" },
    "edge[weights]": { "control-point-weights": "data(weights)", "control-point-distances": "data(distances)" },
    "edge[from]": { "source-endpoint": "data(from)", "target-endpoint": "data(to)" },
    'edge[kind="lookup"]': { ...inked(theme.lookup), "line-style": "dashed", "line-dash-pattern": [6, 4] },
    'edge[kind="reject"]': { ...inked(theme.danger), color: theme.danger },
    'edge[kind="trigger"]': {
      ...inked(theme.success),
      color: theme.success,
      "line-style": "dashed",
      "line-dash-pattern": [2, 3],
      "target-arrow-shape": "vee",
    },
    'edge[kind="trigger"][label *= "Error"]': { ...inked(theme.danger), color: theme.danger },
    "edge:selected, edge.aimed": { width: 2.6, ...glow(theme.accent, 5) },
    "edge.traced": { ...inked(theme.trace), width: 3 },
    ".dimmed": { opacity: 0.3 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** The data that makes a link a smooth curve between two places. @param {import("./app.js").Link} link */
export function curve(link, source, target) {
  const [dx, dy] = [target.x - source.x, target.y - source.y];
  const length = Math.hypot(dx, dy) || 1;
  const side = TILE / 2;
  let ends = [`${side}px 0px`, `${-side}px 0px`];
  // A link that changes rows turns early, to keep clear of the caption of one that goes straight on.
  const reach = side + Math.max(14, Math.min(50, Math.abs(dx) * 0.1));
  let points = [
    [reach, -link.bend],
    [dx - reach, dy - link.bend],
  ];
  if (link.upright) {
    // It leaves from under the captions, and arrives on top; or the other way round.
    const [out, into] = dy > 0 ? [58, -side] : [-side, 58];
    const pull = Math.sign(dy) * 24;
    ends = [`0px ${out}px`, `0px ${into}px`];
    points = [
      [-link.bend, out + pull],
      [dx - link.bend, dy + into - pull],
    ];
  }
  return {
    from: ends[0],
    to: ends[1],
    weights: points.map(([x, y]) => (x * dx + y * dy) / length ** 2),
    distances: points.map(([x, y]) => (y * dx - x * dy) / length + 0.01),
  };
}
