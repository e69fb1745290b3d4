import assert from "node:assert/strict";
import { test } from "node:test";
import { ActionQueue } from "../../explorer/frontend/src/action_queue.js";

const CHANGE = { type: "ApplyChange", change: {} };
const NEXT_STEP = { type: "GoToStep", number: 2 };
const OLD_VERSION = { page: "debugger", revision: 0 };
const NEW_VERSION = { page: "debugger", revision: 1 };
const CLICK = { clientX: 10, clientY: 10, detail: 1, timeStamp: 0, pointerType: "mouse" };
const ENTER = { clientX: 0, clientY: 0, detail: 0, timeStamp: 0, pointerType: "" };

test("enqueue with an identical pending click queues it once", () => {
  const queue = new ActionQueue();
  queue.enqueue([CHANGE], OLD_VERSION);
  queue.enqueue([CHANGE], OLD_VERSION);
  assert.ok(queue.acknowledge(queue.oldest?.id ?? ""));
  assert.equal(queue.oldest, undefined);
});

test("enqueue in two queues gives different ids", () => {
  const queues = [new ActionQueue(), new ActionQueue()];
  for (const queue of queues) queue.enqueue([CHANGE], OLD_VERSION);
  assert.notEqual(queues[0].oldest?.id, queues[1].oldest?.id);
});

test("acknowledge with another id keeps the action", () => {
  const queue = new ActionQueue();
  queue.enqueue([CHANGE], OLD_VERSION);
  assert.equal(queue.acknowledge("other"), false);
  assert.equal(queue.oldest?.type, "ApplyChange");
});

test("isRepeatedActivation after a change accepts only a nearby, recent or double click", () => {
  const queue = new ActionQueue();
  queue.enqueue([CHANGE], OLD_VERSION, CLICK);
  assert.equal(queue.isRepeatedActivation({ ...CLICK, detail: 2 }, OLD_VERSION), true);
  assert.equal(queue.isRepeatedActivation({ ...CLICK, timeStamp: 499 }, NEW_VERSION), true);
  assert.equal(queue.isRepeatedActivation({ ...CLICK, timeStamp: 500 }, NEW_VERSION), false);
  assert.equal(
    queue.isRepeatedActivation({ ...CLICK, detail: 2, clientX: 17 }, NEW_VERSION),
    false,
  );
});

test("isRepeatedActivation after navigation matches only the second click", () => {
  const queue = new ActionQueue();
  queue.enqueue([NEXT_STEP], OLD_VERSION, CLICK);
  const results = [1, 2, 3].map((detail) =>
    queue.isRepeatedActivation({ ...CLICK, detail }, NEW_VERSION),
  );
  assert.deepEqual(results, [false, true, false]);
});

test("isRepeatedActivation with Enter held matches until the activation is reset", () => {
  const queue = new ActionQueue();
  queue.enqueue([CHANGE], OLD_VERSION, ENTER);
  for (const timeStamp of [400, 800, 1200]) {
    assert.equal(queue.isRepeatedActivation({ ...ENTER, timeStamp }, NEW_VERSION), true);
  }
  queue.resetActivation();
  assert.equal(queue.isRepeatedActivation({ ...ENTER, timeStamp: 1201 }, NEW_VERSION), false);
});
