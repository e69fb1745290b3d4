// Linked hover: outlines everything that shares a key with what the pointer or the focus is on.
// Markup has its keys in `data-highlight`, and a heatmap has them in `layout.meta.highlight`.

/** @import { Chart } from "./chart.js" */
/** @import { HighlightMap, TileBlock } from "./types.js" */

const HIGHLIGHT_CLASS = "rv-highlighted";

/**
 * Keeps the highlights inside `root` up to date, until `signal` is aborted.
 * @param {HTMLElement} root
 * @param {() => Iterable<Chart>} getCharts
 * @param {AbortSignal} signal
 */
export function bindHighlights(root, getCharts, signal) {
  /** @type {() => string[]} Reads the keys again, because each frame may change them. */
  let getPointerKeys = () => [];
  /** @type {string[]} */
  let shownKeys = [];

  /** @param {boolean} hasNewFrame */
  const update = (hasNewFrame) => {
    let keys = getPointerKeys();
    if (!keys.length) keys = readKeys(findKeyboardFocus(root));
    const isUnchanged = JSON.stringify(keys) === JSON.stringify(shownKeys);
    if (isUnchanged && !(hasNewFrame && keys.length)) return;
    shownKeys = keys;
    for (const element of root.querySelectorAll("[data-highlight]")) {
      const isMatch = readKeys(element).some((key) => keys.includes(key));
      element.classList.toggle(HIGHLIGHT_CLASS, isMatch);
    }
    for (const chart of getCharts()) chart.setHighlightKeys(keys);
  };

  /** @param {PointerEvent} event */
  const handlePointer = (event) => {
    const target = /** @type {Element} */ (event.target);
    const chart = [...getCharts()].find(({ box }) => box.contains(target));
    const point = chart?.toLocalPoint(event);
    getPointerKeys = chart && point ? () => chart.getHighlightKeys(point) : () => readKeys(target);
    update(false);
  };
  const releasePointer = () => {
    getPointerKeys = () => [];
    update(false);
  };

  const options = { signal, capture: true };
  root.addEventListener("pointerover", handlePointer, options);
  root.addEventListener("pointermove", handlePointer, options);
  // A touch leaves as soon as it ends, so its highlight lasts until the next touch.
  root.addEventListener(
    "pointerleave",
    ({ pointerType }) => pointerType === "touch" || releasePointer(),
    { signal },
  );
  root.addEventListener(
    "focusin",
    () => (readKeys(findKeyboardFocus(root)).length ? releasePointer() : update(false)),
    options,
  );
  root.addEventListener("focusout", () => update(false), options);
  root.addEventListener("reverie-paint", () => update(true), options);
}

/**
 * Returns the keys of a tile. An index of null stands for the label of the other axis.
 * @param {HighlightMap} map
 * @param {number | null} row
 * @param {number | null} column
 */
export function findTileKeys({ rows, columns, tiles, blocks = [] }, row, column) {
  const columnKeys = column === null ? [] : (columns?.[column] ?? []);
  if (row === null) return columnKeys;
  const tileKeys = column === null ? [] : (tiles?.[row]?.[column] ?? []);
  const blockKeys = blocks
    .filter((block) => containsTile(block, row, column ?? 0))
    .flatMap(({ keys }) => keys);
  return [...(rows?.[row] ?? []), ...columnKeys, ...tileKeys, ...blockKeys];
}

/**
 * Returns the blocks of tiles that share one of `keys`.
 * @param {HighlightMap} map
 * @param {string[]} keys
 * @param {number} rowCount
 * @param {number} columnCount
 * @returns {TileBlock[]}
 */
export function findMatchingBlocks(map, keys, rowCount, columnCount) {
  const { rows = [], columns = [], tiles = [], blocks = [] } = map;
  const isMatch = (/** @type {string[]} */ candidates) =>
    candidates.some((key) => keys.includes(key));
  const findIndices = (/** @type {string[][]} */ entries) =>
    entries.flatMap((entry, index) => (isMatch(entry) ? [index] : []));
  const tile = { row: 0, column: 0, row_count: 1, column_count: 1 };
  return [
    ...findIndices(rows).map((row) => ({ ...tile, row, column_count: columnCount })),
    ...findIndices(columns).map((column) => ({ ...tile, column, row_count: rowCount })),
    ...tiles.flatMap((entries, row) =>
      findIndices(entries).map((column) => ({ ...tile, row, column })),
    ),
    ...blocks.filter(
      ({ keys: blockKeys, prefix }) =>
        isMatch(blockKeys) || (prefix && keys.some((key) => key.startsWith(prefix))),
    ),
  ];
}

/**
 * Returns an outline to position over a chart.
 * @param {{ left: number, top: number, width: number, height: number }} rectangle In pixels.
 */
export function createOutline(rectangle) {
  const outline = document.createElement("i");
  outline.className = HIGHLIGHT_CLASS;
  for (const [name, pixels] of Object.entries(rectangle))
    outline.style.setProperty(name, `${pixels}px`);
  return outline;
}

/**
 * @param {TileBlock} block
 * @param {number} row
 * @param {number} column
 */
function containsTile(block, row, column) {
  return (
    row >= block.row &&
    row < block.row + block.row_count &&
    column >= block.column &&
    column < block.column + block.column_count
  );
}

/**
 * Returns the focused element in `root`, unless a click focused it.
 * @param {HTMLElement} root
 */
function findKeyboardFocus(root) {
  const { activeElement } = document;
  return root.contains(activeElement) && activeElement?.matches(":focus-visible")
    ? activeElement
    : null;
}

/**
 * Returns the keys of `element`, or of its nearest ancestor that has some.
 * @param {Element | null} element
 * @returns {string[]}
 */
function readKeys(element) {
  return JSON.parse(element?.closest("[data-highlight]")?.getAttribute("data-highlight") ?? "[]");
}
