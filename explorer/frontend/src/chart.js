// One figure. If `layout.meta.live` is set, it is painted on a canvas, under a transparent Plotly
// plot that provides hover and zoom. Any other figure is drawn by Plotly alone.

/** @import { PageView } from "./page_view.js" */
/** @import { Figure, HeatmapTrace, PointLabels, Trace, Zoom } from "./types.js" */
import { paintFigure } from "./canvas.js";
import {
  applyZoom,
  computeBlockRectangle,
  computePlotArea,
  computePointLabelSize,
  enlargeLabels,
  findClick,
  findTile,
} from "./geometry.js";
import { createOutline, findMatchingBlocks, findTileKeys } from "./highlight.js";
import { getPlotly, loadPlotly } from "./plotly.js";

const PLOTLY_CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  doubleClick: false,
  showTips: false,
};
const DRAG_THRESHOLD_PIXELS = 5;
const PRESENTER_TEXT_SCALE = 1.5;
const TRANSPARENT = "rgba(0,0,0,0)";

export class Chart {
  /** The element that contains the canvas and the plot. */
  box = document.createElement("div");
  /** @type {Zoom | null} */
  zoom = null;

  #view;
  #fontFamily;
  #canvas = document.createElement("canvas");
  #plotElement = document.createElement("div");
  #highlightLayer = document.createElement("div");
  #resetButton = document.createElement("button");
  #resizeObserver = new ResizeObserver(() => {
    if (this.#updateSize()) this.#draw();
  });
  #width = 0;
  #height = 0;
  #textScale = 1;
  /** @type {string[]} */
  #highlightKeys = [];
  #isPlotStale = true;
  #hasPlot = false;
  /** @type {PointerEvent | null} The last event of a pointer that is over the chart. */
  #pointerEvent = null;

  /**
   * Replaces the content of `region` with a chart of `figure`.
   * @param {HTMLElement} region
   * @param {PageView} view
   * @param {Figure} figure
   */
  constructor(region, view, figure) {
    this.#view = view;
    this.figure = figure;
    this.#canvas.role = "img";
    Object.assign(this.#resetButton, {
      className: "rv-tool rv-reset-zoom",
      textContent: "Reset zoom",
      hidden: true,
    });
    this.#resetButton.onclick = () => this.setZoom(null);
    this.box.className = "rv-figure";
    this.#highlightLayer.className = "rv-highlight-layer";
    this.box.append(this.#canvas, this.#highlightLayer, this.#plotElement, this.#resetButton);
    this.box.onpointerenter = (event) => this.#handlePointerMove(event);
    this.box.onpointermove = (event) => this.#handlePointerMove(event);
    this.box.onpointercancel = () => this.#endHover();
    this.box.onpointerleave = (event) => this.#handlePointerLeave(event);
    this.box.addEventListener("pointerdown", (event) => this.#handlePointerDown(event), {
      capture: true,
    });
    region.replaceChildren(this.box);
    this.#fontFamily = getComputedStyle(region).fontFamily;
    this.#updateSize();
    this.#resizeObserver.observe(this.box);
    document.fonts.ready.then(() => this.#draw());
    this.#showFigure();
  }

  /** The figure's layout, with the zoom and the size of presenter mode's labels applied. */
  get layout() {
    const layout = applyZoom(this.figure.layout, this.zoom);
    if (!this.#usesCanvas) return layout;
    return enlargeLabels(layout, this.#textScale, this.#width, this.#height);
  }

  get #plotArea() {
    return computePlotArea(this.layout, this.#width, this.#height);
  }

  get #usesCanvas() {
    return Boolean(this.figure.layout.meta?.live);
  }

  /** @param {Figure} figure The same object as before if it is unchanged. */
  setFigure(figure) {
    if (figure === this.figure && this.#textScale === this.#readTextScale()) {
      this.#updatePlotIfNeeded();
      return;
    }
    this.figure = figure;
    this.#showFigure();
  }

  /** @param {Zoom | null} zoom Null restores the figure's own axis ranges. */
  setZoom(zoom) {
    this.zoom = structuredClone(zoom);
    this.#resetButton.hidden = !zoom;
    this.#draw();
  }

  /**
   * Returns the position of a pointer, in pixels from the top left corner of the chart.
   * @param {PointerEvent} event
   * @returns {[number, number]}
   */
  toLocalPoint({ clientX, clientY }) {
    const { left, top } = this.box.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /**
   * Returns the keys of the tile or label at `point`.
   * @param {[number, number]} point From `toLocalPoint`.
   */
  getHighlightKeys(point) {
    const map = this.figure.layout.meta?.highlight;
    if (!map) return [];
    const { row, column } = findTile(this.#plotArea, ...point);
    return findTileKeys(map, row, column);
  }

  /** @param {string[]} keys The tiles that share one of these are outlined. */
  setHighlightKeys(keys) {
    this.#highlightKeys = keys;
    this.#drawHighlights();
  }

  dispose() {
    this.#endHover();
    this.#resizeObserver.disconnect();
    if (this.#hasPlot) getPlotly()?.purge(this.#plotElement);
  }

  #readTextScale() {
    return this.box.closest('[data-mode~="present"]') ? PRESENTER_TEXT_SCALE : 1;
  }

  #showFigure() {
    this.#textScale = this.#readTextScale();
    const label = this.figure.layout.meta?.label ?? "Chart";
    if (this.#canvas.ariaLabel !== label) this.#canvas.ariaLabel = label;
    this.box.classList.toggle("rv-canvas-figure", this.#usesCanvas);
    this.#draw();
  }

  /** Reads the size of `box`, and returns whether it has changed. */
  #updateSize() {
    const { clientWidth, clientHeight } = this.box;
    const hasChanged = clientWidth !== this.#width || clientHeight !== this.#height;
    this.#width = clientWidth;
    this.#height = clientHeight;
    return hasChanged;
  }

  #draw() {
    if (!this.#width || !this.#height) return;
    this.#isPlotStale = true;
    if (this.#usesCanvas) {
      const figure = { data: this.figure.data, layout: this.layout };
      paintFigure(this.#canvas, figure, this.#width, this.#height, this.#fontFamily);
    }
    this.#drawHighlights();
    this.#updatePlotIfNeeded();
  }

  #drawHighlights() {
    const map = this.figure.layout.meta?.highlight;
    if (!map || !this.#highlightKeys.length) {
      if (this.#highlightLayer.firstChild) this.#highlightLayer.replaceChildren();
      return;
    }
    const { z } = /** @type {HeatmapTrace} */ (this.figure.data[0]);
    const area = this.#plotArea;
    const outlines = findMatchingBlocks(map, this.#highlightKeys, z.length, z[0].length)
      .map((block) => computeBlockRectangle(block, area))
      .filter((rectangle) => rectangle !== null)
      .map(createOutline);
    this.#highlightLayer.replaceChildren(...outlines);
  }

  /** The transparent plot of a canvas figure is drawn only under the pointer. */
  #updatePlotIfNeeded() {
    const isNeeded = !this.#usesCanvas || (this.#view.hasHover && this.#pointerEvent !== null);
    // The browser would spend time on the layout of a stale plot.
    const isHidden = !isNeeded && this.#isPlotStale;
    if (this.#plotElement.hidden !== isHidden) this.#plotElement.hidden = isHidden;
    if (isNeeded && this.#isPlotStale && this.#width && this.#height) this.#updatePlot();
  }

  async #updatePlot() {
    const plotly = await loadPlotly(this.#view.plotlyUrl);
    if (!plotly || !this.#isPlotStale || !this.box.isConnected) return;
    this.#isPlotStale = false;
    const layout = {
      // Plotly mutates its arguments, and later figures share parts of this one.
      ...structuredClone(this.layout),
      font: { ...this.layout.font, family: this.#fontFamily },
      width: this.#width,
      height: this.#height,
      paper_bgcolor: TRANSPARENT,
      plot_bgcolor: TRANSPARENT,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    const data = structuredClone(this.figure.data).map((trace) =>
      this.#usesCanvas ? { ...trace, texttemplate: "" } : this.#enlargePointLabels(trace),
    );
    const plot = await plotly.react(this.#plotElement, data, layout, PLOTLY_CONFIG);
    this.#showHoverLabel();
    if (this.#hasPlot) return;
    this.#hasPlot = true;
    plot.on("plotly_relayout", () =>
      this.setZoom([plot.layout.xaxis.range, plot.layout.yaxis.range]),
    );
    plot.on("plotly_click", ({ points }) => {
      if (!this.#usesCanvas) this.#view.handleClick(points[0].customdata?.click);
    });
  }

  /** @param {Trace | PointLabels} trace */
  #enlargePointLabels(trace) {
    if (this.#textScale === 1 || !("textfont" in trace)) return trace;
    const size = computePointLabelSize(trace, this.#textScale, this.#width);
    return { ...trace, textfont: { ...trace.textfont, size } };
  }

  /** Repeats the last pointer movement, which may have ended before the plot was drawn. */
  #showHoverLabel() {
    if (!this.#pointerEvent) return;
    const { clientX, clientY } = this.#pointerEvent;
    this.#plotElement
      .querySelector(".nsewdrag")
      ?.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY }));
  }

  /** @param {PointerEvent} event */
  #handlePointerLeave({ pointerType }) {
    // A touch ends before the hover text has arrived, so its hover lasts until the next touch.
    if (pointerType === "touch")
      window.addEventListener("pointerover", () => this.#endHover(), { capture: true, once: true });
    else this.#endHover();
  }

  #endHover() {
    if (!this.#pointerEvent) return;
    this.#pointerEvent = null;
    this.#view.setHovering(false);
  }

  /** @param {PointerEvent} event */
  #handlePointerMove(event) {
    this.box.classList.toggle("rv-clickable", this.#findClick(event) !== null);
    this.#pointerEvent = event;
    this.#view.setHovering(true);
    if (!event.buttons || event.pointerType === "touch") this.#updatePlotIfNeeded();
  }

  /** @param {PointerEvent} downEvent */
  #handlePointerDown(downEvent) {
    if (downEvent.button !== 0 || downEvent.target === this.#resetButton) return;
    const click = this.#findClick(downEvent);
    if (!click) return;
    const handlePointerUp = (/** @type {PointerEvent} */ upEvent) => {
      const distance = Math.hypot(upEvent.x - downEvent.x, upEvent.y - downEvent.y);
      if (distance < DRAG_THRESHOLD_PIXELS) this.#view.handleClick(click);
    };
    // Plotly covers the page with an overlay while the pointer is down, so `box` gets no `pointerup`.
    window.addEventListener("pointerup", handlePointerUp, { once: true });
  }

  /** @param {PointerEvent} event */
  #findClick(event) {
    const clickMap = this.figure.layout.meta?.click;
    if (!this.#usesCanvas || !clickMap) return null;
    return findClick(clickMap, this.#plotArea, ...this.toLocalPoint(event));
  }
}
