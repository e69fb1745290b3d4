// Interleaves user input, animation frames and message delivery at random.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Harness } from "./harness.js";

const SCRIPT_COUNT = 2000;
const MAX_SCRIPT_LENGTH = 120;
const EVENT_WEIGHTS = { serve: 5, deliver: 5, tick: 8, edit: 1, type: 1, togglePlayback: 1 };

/**
 * Returns a seeded Lehmer generator of integers below its argument.
 * @param {number} seed
 */
function createRandom(seed) {
  let state = seed;
  return (/** @type {number} */ limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

/**
 * Runs the events in `script`, asserts the invariants, and returns the number of steps played.
 * @param {string[]} script
 */
function runScript(script) {
  const harness = new Harness();
  const { player } = harness;
  const context = `in script: ${script.join(" ")}`;
  let keystrokeCount = 0;
  let playedStepCount = 0;
  /** @type {Record<string, () => void>} */
  const handlers = {
    serve: () => harness.serve(),
    deliver: () => harness.deliver(),
    edit: () => harness.serverInbox.push("edit"),
    type: () => player.handleClick({ fields: { window: String(++keystrokeCount) } }),
    togglePlayback: () => (player.playing ? player.pause() : player.play()),
    tick() {
      const previousPosition = player.position;
      harness.tick();
      const stepCount = player.position - previousPosition;
      assert.ok(stepCount === 0 || stepCount === 1, `Playback moved ${stepCount} steps ${context}`);
      playedStepCount += stepCount;
    },
  };
  for (const event of script) handlers[event]();
  if (player.playing) player.pause();
  const pausedPosition = player.position;
  harness.flush();

  const frame = harness.paintedFrames.at(-1);
  assert.equal(frame?.position.fact, pausedPosition, `Wrong position ${context}`);
  assert.equal(frame?.regions.revision, String(harness.revision), `Stale revision ${context}`);
  assert.equal(frame?.regions.window, player.fields.window, `Stale window ${context}`);
  return playedStepCount;
}

test("Player, in any message order, skips no step and pauses on the current state", () => {
  const getRandomInteger = createRandom(1);
  const events = Object.entries(EVENT_WEIGHTS).flatMap(([event, weight]) =>
    Array(weight).fill(event),
  );
  const scripts = Array.from({ length: SCRIPT_COUNT }, () => [
    "togglePlayback",
    ...Array.from(
      { length: getRandomInteger(MAX_SCRIPT_LENGTH) },
      () => events[getRandomInteger(events.length)],
    ),
  ]);
  // Shortest first, so that a failure reports the simplest script.
  scripts.sort((first, second) => first.length - second.length);
  const playedStepCount = scripts.reduce((total, script) => total + runScript(script), 0);
  assert.ok(playedStepCount > SCRIPT_COUNT);
});
