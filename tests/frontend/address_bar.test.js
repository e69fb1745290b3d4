import assert from "node:assert/strict";
import { test } from "node:test";
import { AddressBar } from "../../explorer/frontend/src/site/address_bar.js";

/**
 * Returns an address bar in a fake browser that has opened `hash`.
 * @param {string} hash
 */
function createBrowser(hash = "") {
  const location = { pathname: "/course/", hash, href: `/course/${hash}` };
  /** @type {string[]} */
  const writes = [];
  /** @type {string[]} */
  const messageTypes = [];
  /** @param {string} method */
  const createWriter =
    (method) =>
    (/** @type {unknown} */ state, /** @type {string} */ _, url = "") => {
      writes.push(method);
      history.state = state;
      location.hash = url.slice(location.pathname.length);
    };
  const history = {
    state: /** @type {unknown} */ (null),
    pushState: createWriter("push"),
    replaceState: createWriter("replace"),
  };
  const events = new EventTarget();
  const addEventListener = events.addEventListener.bind(events);
  Object.assign(globalThis, { location, history, addEventListener });
  const addressBar = new AddressBar(async ({ type }) => void messageTypes.push(type));
  /** @type {(newHash: string, state: unknown) => void} */
  const navigate = (newHash, state) => {
    location.hash = newHash;
    events.dispatchEvent(Object.assign(new Event("popstate"), { state }));
  };
  return { addressBar, location, history, writes, messageTypes, navigate };
}

test("only a change of page adds a history entry", () => {
  const { addressBar, writes } = createBrowser();
  for (const fragment of ["#/a?1", "#/a?2", "#/a?2", undefined, "#/b?2"])
    addressBar.update(fragment);
  assert.deepEqual(writes, ["replace", "replace", "push"]);
});

test("the embed parameter is kept", () => {
  const { addressBar, location } = createBrowser("#/a?1&embed=true");
  addressBar.update("#/a?2");
  assert.equal(location.hash, "#/a?2&embed=true");
});

test("a burst of updates is rate-limited, and its last one is written", (context) => {
  context.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  context.mock.method(performance, "now", () => Date.now());
  const { addressBar, location, writes } = createBrowser();
  for (let index = 1; index <= 1000; index++) {
    addressBar.update(`#/a?${index}`);
    context.mock.timers.tick(10);
  }
  assert.ok(writes.length < 100);
  context.mock.timers.tick(1000);
  assert.equal(location.hash, "#/a?1000");
});

test("Back navigates, a new link opens, and an anchor does neither", () => {
  const { addressBar, history, messageTypes, navigate } = createBrowser();
  addressBar.update("#/a?1");
  navigate("#top", null);
  navigate("#/b?1", history.state);
  navigate("#/c?2", null);
  assert.deepEqual(messageTypes, ["navigate", "open"]);
});

test("an earlier reply does not overwrite an entered link", () => {
  const { addressBar, location, navigate } = createBrowser();
  navigate("#/c?2", null);
  addressBar.update("#/a?1");
  assert.equal(location.hash, "#/c?2");
});
