// Saves text and figures as files.

/** @import { Click, Figure, PlotlyUrl, Zoom } from "./types.js" */
import { loadPlotly } from "./plotly.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

/**
 * Returns `click`, with the axis ranges of the chart if it requests the download of a zoomed one.
 * @param {Click} click
 * @param {Map<string, { zoom: Zoom | null }>} charts By region name.
 * @returns {Click}
 */
export function addZoom(click, charts) {
  const [filename, query] = (click.fields?._download ?? "").split("?");
  const zoom = charts.get(filename.slice(0, filename.lastIndexOf(".")))?.zoom;
  if (!zoom) return click;
  const options = new URLSearchParams(query);
  options.set("zoom", zoom.flat().join());
  return { ...click, fields: { ...click.fields, _download: `${filename}?${options}` } };
}

/**
 * @param {string} filename
 * @param {string} text The content of the file, in base64 for a PDF.
 */
export function downloadText(filename, text) {
  downloadFile(filename, filename.endsWith(".pdf") ? decodeBase64(text) : text);
}

/** @param {string} text */
export function decodeBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/**
 * @param {string} filename
 * @param {BlobPart} content
 */
export function downloadFile(filename, content) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}

/**
 * Saves `figure` as an image. Does nothing if plotly.js cannot be loaded.
 * @param {string} filename Without an extension.
 * @param {string} format
 * @param {Figure & { scale?: number }} figure
 * @param {PlotlyUrl | undefined} plotlyUrl
 */
export async function downloadImage(filename, format, figure, plotlyUrl) {
  const { width, height } = figure.layout;
  const { scale } = figure;
  const plotly = await loadPlotly(plotlyUrl);
  // Plotly mutates its arguments, and later frames may share parts of `figure`.
  await plotly?.downloadImage(structuredClone(figure), {
    filename,
    format,
    width,
    height,
    scale,
  });
}
