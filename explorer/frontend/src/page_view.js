// The DOM of one layout. It paints frames into regions, and forwards input to the player.

/** @import { Player } from "./player.js" */
/** @import { Click, Download, Fields, Figure, Frame, FrameResponse } from "./types.js" */
import { Chart } from "./chart.js";
import { addZoom, downloadImage, downloadText } from "./download.js";
import { bindPlaybackBar } from "./playback_bar.js";
import { runShortcut } from "./shortcuts.js";

export class PageView {
  /** @type {Map<string, Chart>} By region name. */
  charts = new Map();
  /** Whether the last frame was painted while paused. */
  isPaused = true;
  /** Whether the last frame has hover data. */
  hasHover = false;

  #root;
  #player;
  #isReadOnly;
  #updatePlaybackBar;
  /** @type {Map<string, HTMLElement>} */
  #regions = new Map();
  /** @type {Map<string, string>} The markup in each region that does not hold a chart. */
  #markup = new Map();
  #wasHandledOnPointerDown = false;

  /**
   * Replaces the content of `root` with the layout of `response`.
   * @param {HTMLElement} root
   * @param {FrameResponse} response
   * @param {Player} player
   * @param {boolean} isReadOnly Whether to ignore all input outside the playback bar.
   */
  constructor(root, response, player, isReadOnly) {
    this.#root = root;
    this.#player = player;
    this.#isReadOnly = isReadOnly;
    this.plotlyUrl = response.plotly_url;
    root.innerHTML = response.layout;
    root.dataset.mode = "";
    for (const region of /** @type {NodeListOf<HTMLElement>} */ (
      root.querySelectorAll("[data-region]")
    )) {
      this.#regions.set(region.dataset.region ?? "", region);
    }
    for (const input of this.#inputs) {
      if (isReadOnly) input.readOnly = true;
      const sendValue = () =>
        this.handleClick({ fields: { [input.dataset.field ?? ""]: input.value } });
      input.oninput = sendValue;
      if ("sendOnFocus" in input.dataset) input.onfocus = sendValue;
    }
    this.#updatePlaybackBar = bindPlaybackBar(root, player);
    // During playback a button may be replaced before `pointerup`, and then it gets no click event.
    root.onpointerdown = (event) => {
      this.#wasHandledOnPointerDown = !this.isPaused && event.button === 0;
      if (this.#wasHandledOnPointerDown) this.handleClick(parseClick(event), event);
    };
    root.onclick = (event) => {
      retargetPopover(root, event);
      const isFromKeyboard = event.detail === 0;
      if (isFromKeyboard || !this.#wasHandledOnPointerDown)
        this.handleClick(parseClick(event), event);
    };
  }

  get isConnected() {
    return this.#root.isConnected;
  }

  get isDark() {
    return getComputedStyle(this.#root).colorScheme === "dark";
  }

  get #inputs() {
    return [
      .../** @type {NodeListOf<HTMLInputElement>} */ (this.#root.querySelectorAll("[data-field]")),
    ];
  }

  /**
   * Forwards `click`, if there is one, to the player.
   * @param {Click | null | undefined} click
   * @param {MouseEvent} [event]
   */
  handleClick(click, event) {
    if (click && !this.#isReadOnly) this.#player.handleClick(addZoom(click, this.charts), event);
  }

  /** @param {boolean} isHovering Whether the pointer is over a chart. */
  setHovering(isHovering) {
    this.#player.setHovering(isHovering);
  }

  /**
   * Runs the keyboard shortcut for `event`, and returns whether there was one.
   * @param {KeyboardEvent} event
   */
  runShortcut(event) {
    return runShortcut(this.#root, event);
  }

  /** @param {Fields} fields */
  setInputValues(fields) {
    for (const input of this.#inputs) {
      const value = fields[input.dataset.field ?? ""] ?? "";
      if (input.value !== value) input.value = value;
    }
  }

  /**
   * Updates `data-busy` and the playback bar.
   * @param {boolean} isBusy
   */
  showStatus(isBusy) {
    if (this.#root.dataset.busy !== String(isBusy)) this.#root.dataset.busy = String(isBusy);
    this.#updatePlaybackBar?.();
  }

  /**
   * Paints the regions of `frame`, and dispatches `reverie-paint`.
   * @param {Frame} frame
   * @param {boolean} isPaused
   * @param {string} [focusTarget] The name of a field or region to focus.
   */
  paint(frame, isPaused, focusTarget) {
    this.isPaused = isPaused;
    this.hasHover = frame.include_hover;
    // An attribute, because a :has() selector would restyle the whole player at every frame.
    const { mode = this.#root.dataset.mode } = frame.regions;
    if (this.#root.dataset.mode !== mode) this.#root.dataset.mode = mode;
    const entries = Object.entries(frame.regions);
    // Charts first: setting a canvas font forces a style recalculation of any new markup.
    for (const [name, content] of entries) {
      if (typeof content !== "string") this.#setFigure(name, /** @type {Figure} */ (content));
    }
    for (const [name, content] of entries) {
      if (typeof content === "string") this.#setMarkup(name, content);
    }
    // After painting, because the target may be hidden until this frame.
    if (focusTarget) {
      const input = this.#inputs.find(({ dataset }) => dataset.field === focusTarget);
      (input ?? this.#regions.get(focusTarget))?.focus();
    }
    this.#root.dataset.step = String(frame.position.token);
    this.#root.dispatchEvent(new CustomEvent("reverie-paint", { bubbles: true }));
  }

  /**
   * Saves a file.
   * @param {Download} download
   */
  download({ name, format, text = "", figure }) {
    this.#root.querySelector(".rv-menu[open]")?.removeAttribute("open");
    if (figure) downloadImage(name, format, figure, this.plotlyUrl);
    else downloadText(`${name}.${format}`, text);
  }

  resetZoom() {
    for (const chart of this.charts.values()) {
      if (chart.zoom) chart.setZoom(null);
    }
  }

  /** Releases the charts, and empties the root element. */
  dispose() {
    for (const chart of this.charts.values()) chart.dispose();
    this.#root.onpointerdown = null;
    this.#root.onclick = null;
    this.#root.replaceChildren();
  }

  /**
   * Replaces the content of a region, preserving the focus and the scroll offset of its table.
   * @param {string} name
   * @param {string} markup
   */
  #setMarkup(name, markup) {
    const region = this.#regions.get(name);
    if (!region || this.#markup.get(name) === markup) return;
    const { activeElement } = document;
    const focusIndex = region.contains(activeElement)
      ? findFocusableElements(region).indexOf(/** @type {HTMLElement} */ (activeElement))
      : -1;
    // Reading `scrollTop` forces a layout, which is too slow during playback.
    const scrollTop = this.isPaused ? region.querySelector(".rv-table")?.scrollTop : 0;
    this.charts.get(name)?.dispose();
    this.charts.delete(name);
    this.#markup.set(name, markup);
    const previousContent = region.firstElementChild;
    region.innerHTML = markup;
    markVariantChange(previousContent, region.firstElementChild);
    if (scrollTop) region.querySelector(".rv-table")?.scrollTo(0, scrollTop);
    if (focusIndex >= 0) findFocusableElements(region)[focusIndex]?.focus({ preventScroll: true });
  }

  /**
   * @param {string} name
   * @param {Figure} figure
   */
  #setFigure(name, figure) {
    const region = this.#regions.get(name);
    if (!region) return;
    this.#markup.delete(name);
    const chart = this.charts.get(name);
    if (chart) chart.setFigure(figure);
    else this.charts.set(name, new Chart(region, this, figure));
  }
}

/**
 * Gives `current` the class `rv-switched`, which styles animate, if it has the `data-subject` of
 * `previous` but another `data-variant`.
 * @param {Element | null} previous
 * @param {Element | null} current
 */
function markVariantChange(previous, current) {
  const isSame = (/** @type {string} */ name) =>
    previous?.getAttribute(name) === current?.getAttribute(name);
  if (isSame("data-subject") && !isSame("data-variant")) current?.classList.add("rv-switched");
}

/** @param {HTMLElement} region */
function findFocusableElements(region) {
  return [
    .../** @type {NodeListOf<HTMLElement>} */ (region.querySelectorAll("button, [tabindex]")),
  ];
}

/**
 * Returns the `data-click` value of the enabled element that received `event`, or null.
 * @param {Event} event
 * @returns {Click | null}
 */
function parseClick({ target }) {
  const element = /** @type {Element} */ (target).closest("[data-click]:not(:disabled)");
  return JSON.parse(element?.getAttribute("data-click") ?? "null");
}

/**
 * Points a clicked popover button at the popover inside `root`. Popover ids repeat in every player,
 * and the browser would resolve one to the first match in the document.
 * @param {HTMLElement} root
 * @param {Event} event
 */
function retargetPopover(root, { target }) {
  const button = /** @type {Element} */ (target).closest("button");
  const popover = button?.popoverTargetElement;
  if (popover && !root.contains(popover)) {
    button.popoverTargetElement = root.querySelector(`#${CSS.escape(popover.id)}`);
  }
}
