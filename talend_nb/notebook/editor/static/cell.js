/** The notebook cell that holds the job. Only JupyterLab and Notebook 7 give access to it. */

const MAGIC = /^\s*%%tjob\b[^\n]*(\n|$)/;

export class Cell {
  /** @param {any} manager the widget manager @param {string | undefined} id */
  constructor(manager, id) {
    this.cells = id ? manager?.context?.model?.cells : undefined;
    this.id = id;
    this.writing = false;
  }

  /** Looked up each time, since moving a cell replaces its model. */
  get shared() {
    return [...(this.cells ?? [])].find((cell) => cell.id === this.id)?.sharedModel;
  }

  /** @returns {string | null} the text under the magic, or null if the cell cannot be reached or holds no job */
  read() {
    const source = this.shared?.getSource();
    return source !== undefined && MAGIC.test(source) ? source.replace(MAGIC, "") : null;
  }

  /** Changes only the stretch that differs. @param {string} text */
  write(text) {
    const old = this.shared.getSource();
    const fresh = `${old.match(MAGIC)[0].replace(/\n$/, "")}\n${text}`;
    let start = 0;
    let kept = 0;
    const most = Math.min(old.length, fresh.length);
    while (start < most && old[start] === fresh[start]) start++;
    while (kept < most - start && old.at(-1 - kept) === fresh.at(-1 - kept)) kept++;
    // The shared model garbles a character that is cut between its two halves.
    if (/[\ud800-\udbff]/.test(old[start - 1] ?? "")) start--;
    if (kept && /[\udc00-\udfff]/.test(old.at(-kept))) kept--;
    this.writing = true;
    try {
      this.shared.updateSource(start, old.length - kept, fresh.slice(start, fresh.length - kept));
    } finally {
      this.writing = false;
    }
  }

  /** @param {() => void} typed @returns {() => void} what ends the watching */
  watch(typed) {
    const shared = this.shared;
    const listener = (_, change) => change.sourceChange && !this.writing && typed();
    shared?.changed.connect(listener);
    return () => shared?.changed.disconnect(listener);
  }
}

/** A new line in the cell pushes the canvas down. This scrolls by as much, so that it stays under the pointer. */
export function keepInPlace(/** @type {HTMLElement} */ root) {
  const scroller = root.closest(".jp-WindowedPanel-outer");
  if (!scroller || document.fullscreenElement) return;
  const top = root.getBoundingClientRect().top;
  const until = performance.now() + 300;
  const settle = () => {
    const drift = root.getBoundingClientRect().top - top;
    if (Math.abs(drift) >= 1) scroller.scrollTop += drift;
    if (performance.now() < until) requestAnimationFrame(settle);
  };
  requestAnimationFrame(settle);
}
