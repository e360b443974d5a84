/** The scene in cytoscape's terms, and in the colours of the notebook's theme. */

const NAMES = ["text", "muted", "canvas", "box", "border", "accent", "link", "lookup", "danger", "success", "trace"];
const [WIDTH, HEIGHT] = [180, 120];
const LONGEST_NAME = 150;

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

/** SVG markup from Python, as an image that reaches beyond a tile. @param {Record<string, string>} theme */
export function face(markup, theme) {
  const variables = NAMES.map((name) => `--tj-${name}:${theme[name]}`).join(";");
  const image = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" style="${variables}"
    font-family="${theme.font}"><g transform="translate(${WIDTH / 2} ${HEIGHT / 2})">${markup}</g></svg>`;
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

/** @param {Record<string, string>} theme @param {number} tile the width of a component */
export function stylesheet(theme, tile) {
  const inked = (colour) => ({ "line-color": colour, "target-arrow-color": colour });
  const themed = (key) => (element) => theme[element.data(key)];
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
      width: tile,
      height: tile,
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
      ...inked(themed("colour")),
      width: 1.7,
      "curve-style": "unbundled-bezier",
      "edge-distances": "node-position",
      "target-arrow-shape": "triangle",
      "arrow-scale": 0.9,
      "target-distance-from-node": 2,
      "font-size": 10.5,
      "line-height": 1.15,
      color: themed("ink"),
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
    "edge[?dashed]": { "line-style": "dashed", "line-dash-pattern": "data(dashes)" },
    "edge:selected, edge.aimed": { width: 2.6, ...glow(theme.accent, 5) },
    "edge.traced": { ...inked(theme.trace), width: 3 },
    ".dimmed": { opacity: 0.3 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** A link's route as cytoscape takes it: along and across the line between its ends. */
export function curve({ route: [from, first, second, to] }, source, target) {
  const [dx, dy] = [target.x - source.x, target.y - source.y];
  const length = Math.hypot(dx, dy) || 1;
  const points = [first, [dx + second[0], dy + second[1]]];
  return {
    from: `${from[0]}px ${from[1]}px`,
    to: `${to[0]}px ${to[1]}px`,
    weights: points.map(([x, y]) => (x * dx + y * dy) / length ** 2),
    distances: points.map(([x, y]) => (y * dx - x * dy) / length + 0.01),
  };
}
