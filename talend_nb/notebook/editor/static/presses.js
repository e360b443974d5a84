/** Drawing an element anew while it is pressed or dragged loses the gesture, so redrawing waits for that to end. */

/** @param {HTMLElement} element @param {AbortSignal} signal @returns {() => Promise<void> | undefined} */
export function whenReleased(element, signal) {
  let held;
  let release = () => {};
  const options = { signal, capture: true };
  const press = ({ target }) => {
    // A select opens a list of its own, and no release is heard.
    if (target.matches("select")) return;
    held ??= new Promise((resolve) => {
      release = () => {
        held = undefined;
        setTimeout(resolve); // after the click
      };
    });
  };
  element.addEventListener("pointerdown", press, options);
  for (const name of ["pointerup", "dragend", "keydown"]) window.addEventListener(name, () => release(), options);
  window.addEventListener("pointermove", ({ buttons }) => buttons || release(), options);
  return () => held;
}
