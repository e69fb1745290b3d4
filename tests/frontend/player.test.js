import assert from "node:assert/strict";
import { test } from "node:test";
import { FACT_COUNT, Harness } from "./harness.js";

const CHANGE = { type: "ApplyChange", change: { teach: ["1 + 1 = 2"] } };

test("handleClick with an action and another page sends the action, then Navigate", () => {
  const harness = new Harness();
  harness.player.handleClick({ action: CHANGE, page: "debugger" });
  harness.flush();
  const [first, second, ...rest] = harness.sentRequests.map(({ action }) => action);
  assert.deepEqual(first, { ...CHANGE, id: first?.id, revision: 0 });
  assert.deepEqual(second, { type: "Navigate", page: "debugger", id: second?.id, revision: 0 });
  assert.notEqual(first?.id, second?.id);
  assert.deepEqual(rest, []);
});

test("handleClick with the current page sends no action", () => {
  const harness = new Harness();
  harness.player.handleClick({ page: "playground" });
  assert.equal(harness.sentRequests[0].action, undefined);
});

test("handleClick with a null or infinite position keeps the position", () => {
  const harness = new Harness();
  harness.player.seek(7);
  for (const fact of [null, Infinity]) {
    harness.player.handleClick({ position: { fact: /** @type {number} */ (fact) } });
    harness.flush();
    assert.equal(harness.sentRequests.at(-1)?.position, 7);
  }
});

test("handleClick during a request sends only the latest fields afterwards", () => {
  const harness = new Harness();
  for (const window of ["1", "1 +", "1 + 2"]) harness.player.handleClick({ fields: { window } });
  harness.flush();
  assert.deepEqual(
    harness.sentRequests.map(({ fields }) => fields.window),
    ["1", "1 + 2"],
  );
});

test("play before a breakpoint pauses on it", () => {
  const harness = new Harness();
  harness.breakpointPosition = 3;
  harness.player.play();
  for (let index = 0; index < 10; index++) {
    harness.flush();
    harness.tick();
  }
  assert.equal(harness.player.position, 3);
  assert.equal(harness.player.playing, false);
});

test("play at the end starts from the beginning", () => {
  const harness = new Harness();
  harness.player.seek(FACT_COUNT);
  harness.flush();
  harness.player.play();
  harness.flush();
  harness.tick();
  assert.equal(harness.player.position, 0);
});

test("receive with an incremental state update keeps the other fields", () => {
  const harness = new Harness();
  harness.player.handleClick({ fields: { window: "1 +" } });
  harness.stateUpdate = {
    id: "next",
    fields: { rows: "5" },
    sets_position: false,
    replaces_fields: false,
  };
  harness.flush();
  assert.deepEqual(harness.player.fields, { window: "1 +", rows: "5" });
});

test("receive after dispose paints nothing", () => {
  const harness = new Harness();
  harness.player.seek(7);
  harness.player.dispose();
  harness.flush();
  assert.equal(harness.paintedFrames.length, 1);
});

test("setHovering while paused requests hover text once, and leaving requests nothing", () => {
  const harness = new Harness();
  harness.player.seek(7);
  harness.flush();
  for (const isHovering of [true, true, false]) {
    harness.player.setHovering(isHovering);
    harness.flush();
  }
  harness.player.seek(8);
  assert.deepEqual(
    harness.sentRequests.map((request) => request.include_hover),
    [false, true, false],
  );
});

test("setHovering during fast playback requests hover text only on pause", () => {
  const harness = new Harness();
  harness.player.play();
  harness.player.setHovering(true);
  harness.flush();
  assert.ok(harness.sentRequests.every((request) => request.is_fast_playback));
  assert.ok(harness.sentRequests.every((request) => !request.include_hover));
  harness.player.pause();
  assert.equal(harness.sentRequests.at(-1)?.include_hover, true);
});

test("seekToEnd requests the typed question, and seek requests the fact", () => {
  const harness = new Harness();
  harness.player.seek(FACT_COUNT);
  harness.flush();
  assert.equal(harness.sentRequests.at(-1)?.last_changed_key, "time");
  harness.player.seek(3);
  harness.player.seekToEnd();
  harness.flush();
  assert.equal(harness.sentRequests.at(-1)?.position, Number.MAX_SAFE_INTEGER);
  assert.equal(harness.sentRequests.at(-1)?.last_changed_key, "window");
});

test("receive with a new revision while paused requests the typed question", () => {
  const harness = new Harness();
  harness.player.seek(3);
  harness.serverInbox.push("edit");
  harness.flush();
  assert.equal(harness.sentRequests.at(-1)?.position, 3);
  assert.equal(harness.sentRequests.at(-1)?.last_changed_key, "window");
});

test("receive with a longer run moves only a player that is at the end", () => {
  for (const [position, expected] of [
    [FACT_COUNT, FACT_COUNT + 5],
    [3, 3],
  ]) {
    const harness = new Harness();
    harness.player.seek(position);
    harness.factCount += 5;
    harness.flush();
    assert.equal(harness.player.position, expected);
    assert.equal(harness.paintedFrames.at(-1)?.position.fact, expected);
  }
});
