// Keeps the page and the run in the URL's fragment, in the format of
// reverie/data/serialization/links.py.

/** @import { HostMessage } from "../shell/transport.js" */

// Safari allows 100 history updates in 10 seconds. These allow at most 87.
const WRITE_INTERVAL_MS = 150;
const MAX_BURST_WRITES = 20;

export class AddressBar {
  #embedParameter = /[?&]embed=true/.test(location.href) ? "&embed=true" : "";
  /** @type {number} Marks the history entries of one opened address, also across reloads. */
  #visitId = history.state?.visitId ?? Date.now();
  #fragment = "";
  /** @type {string | null} The page of the current history entry, if a session wrote it. */
  #page = null;
  #nextWriteTime = Number.NEGATIVE_INFINITY;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timerId;
  #pendingNavigationCount = 0;

  /** @param {(message: HostMessage) => Promise<void>} post Receives the user's navigation. */
  constructor(post) {
    addEventListener("popstate", async ({ state }) => {
      this.#page = null;
      // An anchor within the page names no run.
      if (/^#[^/]/.test(location.hash)) return this.#write();
      // Back and Forward change only the page, as in the app. Any other address has its own run.
      const type = state?.visitId === this.#visitId ? "navigate" : "open";
      this.#visitId = state?.visitId ?? Date.now();
      this.#pendingNavigationCount++;
      await post({ type, link: location.href });
      this.#pendingNavigationCount--;
      this.#write();
    });
  }

  /**
   * Shows the state of a session. A change of page adds a history entry.
   * @param {string | undefined} fragment If undefined, the URL is left as it is.
   */
  update(fragment) {
    this.#fragment = fragment ? fragment + this.#embedParameter : "";
    this.#write();
  }

  #write() {
    clearTimeout(this.#timerId);
    // A reply to an earlier message must not overwrite the address that the user has entered.
    if (this.#pendingNavigationCount > 0 || !this.#fragment) return;
    if (this.#page !== null && this.#fragment === location.hash) return;
    const now = performance.now();
    if (now < this.#nextWriteTime) {
      this.#timerId = setTimeout(() => this.#write(), this.#nextWriteTime - now);
      return;
    }
    const earliestTime = now - MAX_BURST_WRITES * WRITE_INTERVAL_MS;
    this.#nextWriteTime = Math.max(this.#nextWriteTime, earliestTime) + WRITE_INTERVAL_MS;
    const [page] = this.#fragment.split("?");
    const method = page === (this.#page ?? page) ? "replaceState" : "pushState";
    const state = { ...history.state, visitId: this.#visitId };
    history[method](state, "", location.pathname + this.#fragment);
    this.#page = page;
  }
}
