// Conversions between a figure's data coordinates and CSS pixels.

/** @import { Click, Layout, PointLabels, TileBlock, Zoom } from "./types.js" */

/** @typedef {ReturnType<typeof createScale>} Scale */
/** @typedef {ReturnType<typeof computePlotArea>} PlotArea */

/** The mean width of a character, as a fraction of the font size. */
export const CHARACTER_WIDTH = 0.52;
/** The largest fraction of a figure's width or height that enlarged labels may take. */
const MAX_MARGIN_FRACTION = 0.45;

/**
 * Returns a linear map from an axis range to the pixels from `startPixel` to `endPixel`.
 * @param {number[]} range
 * @param {number} startPixel
 * @param {number} endPixel
 */
function createScale([start, end], startPixel, endPixel) {
  const slope = (endPixel - startPixel) / (end - start);
  return {
    pixelsPerUnit: Math.abs(slope),
    toPixel: (/** @type {number} */ value) => startPixel + (value - start) * slope,
    toValue: (/** @type {number} */ pixel) => start + (pixel - startPixel) / slope,
    contains: (/** @type {number} */ value) =>
      value >= Math.min(start, end) && value <= Math.max(start, end),
  };
}

/**
 * Returns the edges of the area inside the margins of `layout`, and a scale for each axis.
 * @param {Layout} layout
 * @param {number} width
 * @param {number} height
 */
export function computePlotArea(layout, width, height) {
  const { l: left, t: top } = layout.margin;
  const right = width - layout.margin.r;
  const bottom = height - layout.margin.b;
  const x = createScale(layout.xaxis.range, left, right);
  const y = createScale(layout.yaxis.range, bottom, top);
  return { left, top, right, bottom, x, y };
}

/**
 * Returns `layout` with the axis ranges of `zoom`.
 * @param {Layout} layout
 * @param {Zoom | null} zoom
 * @returns {Layout}
 */
export function applyZoom(layout, zoom) {
  if (!zoom) return layout;
  const [x, y] = zoom;
  return { ...layout, xaxis: { ...layout.xaxis, range: x }, yaxis: { ...layout.yaxis, range: y } };
}

/**
 * Returns the distance between ticks in pixels. A single tick has effectively unlimited space.
 * @param {import("./types.js").Axis} axis
 * @param {Scale} scale
 */
export function getTickSpacing({ tickvals }, scale) {
  const distances = tickvals.slice(1).map((value, index) => Math.abs(value - tickvals[index]));
  return scale.pixelsPerUnit * Math.min(...distances, tickvals.length > 1 ? Infinity : 99);
}

/**
 * Returns `layout` with its text enlarged by up to `factor`, and with margins to match.
 * The labels of an axis grow only as far as they fit without overlapping.
 * @param {Layout} layout
 * @param {number} factor
 * @param {number} width
 * @param {number} height
 * @returns {Layout}
 */
export function enlargeLabels(layout, factor, width, height) {
  if (factor === 1) return layout;
  const { margin, font, xaxis, yaxis } = layout;
  const limitFactor = (/** @type {number[]} */ ...limits) =>
    Math.max(1, Math.min(factor, ...limits));
  const maxXFactor = limitFactor((MAX_MARGIN_FRACTION * height) / (margin.t + margin.b));
  const maxYFactor = limitFactor((MAX_MARGIN_FRACTION * width) / margin.l);
  const scaleMargin = (/** @type {number} */ xFactor, /** @type {number} */ yFactor) => ({
    l: margin.l * yFactor,
    r: margin.r * xFactor,
    t: margin.t * xFactor,
    b: margin.b * xFactor,
  });
  const area = computePlotArea(
    { ...layout, margin: scaleMargin(maxXFactor, maxYFactor) },
    width,
    height,
  );
  const maxLength = Math.max(1, ...xaxis.ticktext.map((text) => text.length));
  const xLabelWidth = font.size * (xaxis.tickangle ? 1 : CHARACTER_WIDTH * maxLength);
  const xFactor = limitFactor(maxXFactor, getTickSpacing(xaxis, area.x) / xLabelWidth);
  const yFactor = limitFactor(maxYFactor, getTickSpacing(yaxis, area.y) / font.size);
  return {
    ...layout,
    margin: scaleMargin(xFactor, yFactor),
    font: { ...font, size: font.size * factor },
    xaxis: { ...xaxis, tickfont: { size: font.size * xFactor } },
    yaxis: { ...yaxis, tickfont: { size: font.size * yFactor } },
  };
}

/**
 * Returns the font size of `labels`, enlarged by up to `factor` while one line of them fits `width`.
 * @param {PointLabels} labels
 * @param {number} factor
 * @param {number} width
 */
export function computePointLabelSize({ text, textfont: { size } }, factor, width) {
  const characterCount = text.join(" ").replace(/<\/?b>/g, "").length;
  return Math.max(size, Math.min(size * factor, width / (characterCount * CHARACTER_WIDTH)));
}

/**
 * Returns the row and column at a pixel. Each is null outside the range of its axis.
 * @param {PlotArea} area
 * @param {number} pixelX
 * @param {number} pixelY
 */
export function findTile({ x, y }, pixelX, pixelY) {
  const row = Math.round(y.toValue(pixelY));
  const column = Math.round(x.toValue(pixelX));
  return { row: y.contains(row) ? row : null, column: x.contains(column) ? column : null };
}

/**
 * Returns the part of `block` inside `area` in pixels, or null if a zoom hides all of it.
 * @param {TileBlock} block
 * @param {PlotArea} area
 */
export function computeBlockRectangle({ row, column, row_count, column_count }, area) {
  const left = Math.max(area.x.toPixel(column - 0.5), area.left);
  const top = Math.max(area.y.toPixel(row - 0.5), area.top);
  const width = Math.min(area.x.toPixel(column + column_count - 0.5), area.right) - left;
  const height = Math.min(area.y.toPixel(row + row_count - 0.5), area.bottom) - top;
  return width > 0 && height > 0 ? { left, top, width, height } : null;
}

/**
 * Returns the click for the tile or row label at a pixel, or null if there is none.
 * @param {import("./types.js").ClickMap} clickMap
 * @param {PlotArea} area
 * @param {number} pixelX
 * @param {number} pixelY
 * @returns {Click | null}
 */
export function findClick(clickMap, area, pixelX, pixelY) {
  const { row, column } = findTile(area, pixelX, pixelY);
  if (row === null) return null;
  if (clickMap.position_keys && column !== null) {
    const [rowKey, columnKey] = clickMap.position_keys;
    return { fields: { [rowKey]: `${row}`, [columnKey]: `${column}`, ...clickMap.fields } };
  }
  const tileClick = column === null ? null : clickMap.tiles?.[row]?.[column];
  const click = tileClick ?? clickMap.rows?.[row] ?? null;
  if (typeof click !== "string") return click;
  const { shared, field = "" } = clickMap;
  return { ...shared, fields: { ...shared?.fields, [field]: click } };
}
