// Detects a notebook's theme from the text colour that its outputs inherit, which needs no
// knowledge of any one notebook.

// No event reports a change of an inherited colour. A transition would, but JupyterLab hides its
// content while it switches themes, which cancels transitions.
const POLL_INTERVAL_MS = 250;

/**
 * Calls `listener` once `container` is in the document, and whenever its text colour changes.
 * @param {HTMLElement} container
 * @param {AbortSignal} signal Ends the observation.
 * @param {(isDark: boolean) => void} listener
 */
export function observeTheme(container, signal, listener) {
  let lastColor = "";
  const update = () => {
    const { color } = getComputedStyle(container);
    if (!color || color === lastColor) return;
    lastColor = color;
    listener(isLightColor(color));
  };
  update();
  const timer = setInterval(update, POLL_INTERVAL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** @param {string} color In any CSS syntax, which the canvas converts to sRGB. */
function isLightColor(color) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  return (red + green + blue) / 3 > 127;
}
