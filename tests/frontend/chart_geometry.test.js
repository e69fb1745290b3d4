// The tiles that linked hover outlines, and the size of presenter mode's labels.

/** @import { Layout } from "../../explorer/frontend/src/types.js" */
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  computeBlockRectangle,
  computePlotArea,
  computePointLabelSize,
  enlargeLabels,
} from "../../explorer/frontend/src/geometry.js";
import { findMatchingBlocks, findTileKeys } from "../../explorer/frontend/src/highlight.js";

const MAP = { rows: [["b:first"], ["b:second"]], columns: [["t:1"], ["t:2"], ["t:3"]] };

/**
 * @param {number} rowCount
 * @returns {Layout}
 */
function createLayout(rowCount) {
  const rows = Array.from({ length: rowCount }, (_, index) => index);
  return {
    xaxis: { range: [-0.5, 2.5], tickvals: [0, 1, 2], ticktext: ["1", "2", "3"] },
    yaxis: { range: [rowCount - 0.5, -0.5], tickvals: rows, ticktext: rows.map(String) },
    margin: { l: 40, r: 0, t: 20, b: 0 },
    font: { color: "#000000", size: 12 },
    paper_bgcolor: "#ffffff",
  };
}

test("a tile has the keys of its row and column, and a label only its own", () => {
  assert.deepEqual(findTileKeys(MAP, 1, 2), ["b:second", "t:3"]);
  assert.deepEqual(findTileKeys(MAP, 1, null), ["b:second"]);
  assert.deepEqual(findTileKeys(MAP, null, 0), ["t:1"]);
  assert.deepEqual(findTileKeys(MAP, 7, null), []);
});

test("keys match whole rows and columns, and blocks by prefix", () => {
  assert.deepEqual(findMatchingBlocks(MAP, ["b:second", "t:3"], 2, 3), [
    { row: 1, column: 0, row_count: 1, column_count: 3 },
    { row: 0, column: 2, row_count: 2, column_count: 1 },
  ]);
  const blocks = [{ row: 0, column: 0, row_count: 1, column_count: 1, keys: [], prefix: "b:f" }];
  assert.deepEqual(findMatchingBlocks({ blocks }, ["b:first"], 2, 3), blocks);
  assert.deepEqual(findMatchingBlocks({ blocks }, ["b:second"], 2, 3), []);
});

test("an outline is clipped to the plot area", () => {
  const area = computePlotArea(createLayout(2), 340, 220);
  const block = { row: 1, column: 1, row_count: 5, column_count: 1 };
  assert.deepEqual(computeBlockRectangle(block, area), {
    left: 140,
    top: 120,
    width: 100,
    height: 100,
  });
  assert.equal(computeBlockRectangle({ ...block, row: 2 }, area), null);
});

test("enlarged row labels are no taller than their rows", () => {
  const getFontSize = (/** @type {number} */ rowCount) =>
    enlargeLabels(createLayout(rowCount), 1.5, 340, 330).yaxis.tickfont?.size;
  assert.equal(getFontSize(5), 18);
  assert.equal(getFontSize(20), 15);
});

test("point labels grow only as far as they fit, and never shrink", () => {
  const labels = { text: ["10", "<b>11</b>", "12"], textfont: { size: 14 } };
  assert.equal(computePointLabelSize(labels, 1.5, 400), 21);
  const limitedSize = computePointLabelSize(labels, 1.5, 80);
  assert.ok(limitedSize > 14 && limitedSize < 21);
  assert.equal(computePointLabelSize(labels, 1.5, 20), 14);
});
