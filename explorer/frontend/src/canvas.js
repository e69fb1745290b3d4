// Paints heatmaps, lines, rectangles and tick labels on a canvas.
// Plotly needs several display frames for the same figure, which is too slow for playback.

/** @import { PlotArea, Scale } from "./geometry.js" */
/** @import { Axis, Figure, HeatmapTrace, Layout, LineStyle, LineTrace, Shape } from "./types.js" */
import { CHARACTER_WIDTH, computePlotArea, getTickSpacing } from "./geometry.js";

/** @type {Record<string, string>} */
const HTML_ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
/** @type {Record<string, number[] | undefined>} */
const DASH_PATTERNS = { dash: [6, 4], dot: [2, 3] };
const MIN_FONT_SIZE = 8;
const TILE_FONT_FACTOR = 1.13;
const MIN_TICK_SPACING_PIXELS = 7;

/**
 * Resizes `canvas` to `width` by `height` CSS pixels, and paints `figure` on it.
 * @param {HTMLCanvasElement} canvas
 * @param {Figure} figure
 * @param {number} width
 * @param {number} height
 * @param {string} fontFamily
 */
export function paintFigure(canvas, { data, layout }, width, height, fontFamily) {
  const [deviceWidth, deviceHeight] = [width, height].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== deviceWidth || canvas.height !== deviceHeight) {
    canvas.width = deviceWidth;
    canvas.height = deviceHeight;
  }
  const context = canvas.getContext("2d");
  if (!context) return;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  const area = computePlotArea(layout, width, height);
  paintTickLabels(context, layout, area, fontFamily);
  context.save();
  context.beginPath();
  context.rect(area.left - 1, area.top - 1, area.right - area.left + 2, area.bottom - area.top + 2);
  context.clip();
  for (const trace of data) {
    if (trace.type === "heatmap") {
      paintTiles(context, trace, area);
      paintTileLabels(context, trace, area, fontFamily, layout.font.size);
    } else {
      paintLine(context, trace, area);
    }
  }
  for (const shape of layout.shapes ?? [])
    paintRectangle(context, shape, area, layout.paper_bgcolor);
  context.restore();
}

/** @param {string} text */
function unescapeHtml(text) {
  return text.replace(/&(lt|gt|amp);/g, (entity) => HTML_ENTITIES[entity]);
}

/** @param {string} background A colour in the form #rrggbb. */
function getContrastingColour(background) {
  const [red, green, blue] = [1, 3, 5].map((offset) =>
    Number.parseInt(background.slice(offset, offset + 2), 16),
  );
  const luminance = 0.3 * red + 0.59 * green + 0.11 * blue;
  return luminance > 140 ? "#15151d" : "#ffffff";
}

/**
 * @param {HeatmapTrace} trace
 * @param {PlotArea} area
 */
function computeTileSize(trace, { x, y }) {
  const gap = Math.min(trace.xgap, x.pixelsPerUnit / 6, y.pixelsPerUnit / 6);
  return { gap, width: x.pixelsPerUnit - gap, height: y.pixelsPerUnit - gap };
}

/**
 * @param {HeatmapTrace} trace
 * @param {(colour: string, row: number, column: number) => void} callback
 */
function forEachTile(trace, callback) {
  trace.z.forEach((values, row) => {
    values.forEach((value, column) => {
      if (value !== null) callback(trace.colorscale[value][1], row, column);
    });
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {HeatmapTrace} trace
 * @param {PlotArea} area
 */
function paintTiles(context, trace, area) {
  const { x, y } = area;
  const { gap, width, height } = computeTileSize(trace, area);
  const isRounded = gap > 0 && Math.min(width, height) > 12;
  // Read once, because reading it for every tile took a fifth of a frame.
  const pixelRatio = devicePixelRatio;
  const snapToDevice = (/** @type {number} */ pixel) => Math.round(pixel * pixelRatio) / pixelRatio;
  const snappedGap = snapToDevice(gap - 0.01);
  let currentColour = "";
  forEachTile(trace, (colour, row, column) => {
    // Without gaps, consecutive equal tiles are painted as one rectangle.
    const values = trace.z[row];
    if (!gap && values[column - 1] === values[column]) return;
    let endColumn = column + 1;
    while (!gap && values[endColumn] === values[column]) endColumn++;
    const left = snapToDevice(x.toPixel(column) - width / 2);
    const top = snapToDevice(y.toPixel(row) - height / 2);
    const right = snapToDevice(x.toPixel(endColumn) - width / 2) - snappedGap;
    const bottom = snapToDevice(y.toPixel(row + 1) - height / 2) - snappedGap;
    if (colour !== currentColour) {
      context.fillStyle = colour;
      currentColour = colour;
    }
    if (isRounded) {
      context.beginPath();
      context.roundRect(left, top, right - left, bottom - top, 3);
      context.fill();
    } else {
      context.fillRect(left, top, right - left, bottom - top);
    }
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {HeatmapTrace} trace
 * @param {PlotArea} area
 * @param {string} fontFamily
 * @param {number} baseFontSize
 */
function paintTileLabels(context, trace, area, fontFamily, baseFontSize) {
  const labels = trace.text;
  if (!labels) return;
  const { width, height } = computeTileSize(trace, area);
  const maxLength = Math.max(1, ...labels.flat().map((label) => unescapeHtml(label).length));
  const preferredSize = Math.max(baseFontSize * TILE_FONT_FACTOR, Math.min(24, height * 0.34));
  const sizeToFitWidth = Math.max(8.5, (width - 2) / (CHARACTER_WIDTH * maxLength));
  const fontSize = Math.min(preferredSize, height - 1, sizeToFitWidth);
  if (fontSize < MIN_FONT_SIZE) return;
  context.font = `${fontSize}px ${fontFamily}`;
  context.textAlign = "center";
  forEachTile(trace, (colour, row, column) => {
    context.fillStyle = getContrastingColour(colour);
    context.fillText(
      unescapeHtml(labels[row][column]),
      area.x.toPixel(column),
      area.y.toPixel(row) + 0.5,
      width - 2,
    );
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {LineStyle} style
 * @param {() => void} buildPath
 */
function strokePath(context, { color, width, dash = "" }, buildPath) {
  context.strokeStyle = color;
  context.lineWidth = width;
  context.lineJoin = "round";
  context.setLineDash(DASH_PATTERNS[dash] ?? []);
  context.beginPath();
  buildPath();
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {LineTrace} trace
 * @param {PlotArea} area
 */
function paintLine(context, trace, { x, y }) {
  strokePath(context, trace.line, () => {
    trace.x.forEach((value, index) => {
      context.lineTo(x.toPixel(value), y.toPixel(trace.y[index]));
    });
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Shape} shape
 * @param {PlotArea} area
 * @param {string} background
 */
function paintRectangle(context, { x0, x1, y0, y1, line }, { x, y }, background) {
  const [left, top] = [x.toPixel(x0), y.toPixel(y0)];
  const [width, height] = [x.toPixel(x1) - left, y.toPixel(y1) - top];
  const lineWidth = Math.min(line.width, width / 7, height / 7);
  // An outline in the background colour keeps a solid line visible on dark tiles.
  if (lineWidth === line.width && !DASH_PATTERNS[line.dash ?? ""]) {
    const outline = { color: background, width: lineWidth + 2 };
    strokePath(context, outline, () => context.roundRect(left, top, width, height, 2));
  }
  strokePath(context, { ...line, width: lineWidth }, () =>
    context.roundRect(left, top, width, height, lineWidth),
  );
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Layout} layout
 * @param {PlotArea} area
 * @param {string} fontFamily
 */
function paintTickLabels(context, { xaxis, yaxis, font }, area, fontFamily) {
  let currentFont = "";
  const getFontSize = (/** @type {Axis} */ axis) => (axis.tickfont ?? font).size;
  /** @type {(axis: Axis, scale: Scale, paintLabel: (text: string, pixel: number) => void) => void} */
  const paintAxis = (axis, scale, paintLabel) => {
    const spacing = getTickSpacing(axis, scale);
    const fontSize = Math.max(MIN_FONT_SIZE, Math.min(getFontSize(axis), spacing));
    // Labels that would overlap are skipped.
    const stride = Math.ceil(MIN_TICK_SPACING_PIXELS / spacing);
    axis.tickvals.forEach((value, index) => {
      if (!scale.contains(value) || index % stride !== 0) return;
      const markup = axis.ticktext[index];
      const labelFont = `${markup.startsWith("<b>") ? "bold " : ""}${fontSize}px ${fontFamily}`;
      if (labelFont !== currentFont) {
        context.font = labelFont;
        currentFont = labelFont;
      }
      paintLabel(unescapeHtml(markup.replace(/<\/?b>/g, "")), scale.toPixel(value));
    });
  };

  context.fillStyle = font.color;
  context.textAlign = "right";
  paintAxis(yaxis, area.y, (text, y) => context.fillText(text, area.left - 5, y, area.left - 5));
  const xLabelOffset = getFontSize(xaxis) / 2 + 2;
  const maxXLabelWidth = getTickSpacing(xaxis, area.x) - 1;
  paintAxis(xaxis, area.x, (text, x) => {
    // A single character is not rotated, because a rotated = looks like two vertical bars.
    const isRotated = Boolean(xaxis.tickangle) && text.length > 1;
    context.textAlign = isRotated ? "left" : "center";
    if (xaxis.side !== "top") {
      context.fillText(text, x, area.bottom + xLabelOffset + 2);
    } else if (isRotated) {
      context.save();
      context.translate(x, area.top - 4);
      context.rotate(-Math.PI / 2);
      context.fillText(text, 0, 0, area.top - 4);
      context.restore();
    } else {
      context.fillText(text, x, area.top - xLabelOffset, maxXLabelWidth);
    }
  });
}
