// Loads plotly.js on demand. The library installs itself on `window`, so all players share it.

/**
 * The part of the plotly.js API that the player calls.
 * @typedef {object} Plotly
 * @property {(element: HTMLElement, data: object[], layout: object, config: object) => Promise<Plot>} react
 * @property {(figure: object, options: object) => Promise<string>} downloadImage
 * @property {(element: HTMLElement) => void} purge
 */

/**
 * @typedef {object} Plot
 * @property {import("./types.js").Layout} layout
 * @property {(name: string, listener: (event: PlotEvent) => void) => void} on
 */

/** @typedef {{ points: { customdata?: { click?: import("./types.js").Click } }[] }} PlotEvent */

/** Returns the library if it has been loaded. */
export function getPlotly() {
  return /** @type {{ Plotly?: Plotly }} */ (window).Plotly;
}

/**
 * Returns the library, loading it from `source` if necessary.
 * @param {import("./types.js").PlotlyUrl | undefined} source
 * @returns {Promise<Plotly | undefined>} Undefined if loading fails. The next call retries.
 */
export async function loadPlotly(source) {
  const url = typeof source === "function" ? await source() : source;
  if (!url || getPlotly()) return getPlotly();
  const script = document.querySelector("script[data-rv-plotly]") ?? appendScript(url);
  await new Promise((resolve) => {
    script.addEventListener("load", resolve);
    script.addEventListener("error", resolve);
  });
  return getPlotly();
}

/** @param {string} url */
function appendScript(url) {
  const script = document.createElement("script");
  script.src = url;
  script.dataset.rvPlotly = "";
  script.onerror = () => script.remove();
  return document.head.appendChild(script);
}
