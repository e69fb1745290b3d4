// Polls for the updates of a watched model, and shows whether the page is following it.

/** @import { Player } from "../player.js" */

const MIN_POLL_INTERVAL_MS = 250;
/** A slow update is followed by a pause this many times as long, which keeps the page responsive. */
const IDLE_RATIO = 2;
const IDLE_CHECK_INTERVAL_MS = 20;
const MIN_RERUN_INTERVAL_MS = 2000;
const LABELS = {
  live: "Live",
  detached: "Not following",
  stopped: "Updates stopped",
  ended: "Script ended",
  disconnected: "Python has exited",
};

/**
 * @typedef {object} Status `LiveStatus` in Python.
 * @property {keyof typeof LABELS} state
 * @property {string} detail
 * @property {boolean} has_changed
 * @property {boolean} is_watching
 */

/** @type {Status} */
const DISCONNECTED = {
  state: "disconnected",
  detail: "The explorer has stopped with your script. Run the script again to go on.",
  has_changed: false,
  is_watching: true,
};

export class LiveStatus {
  element = Object.assign(document.createElement("div"), { className: "rv-live" });

  #label = Object.assign(document.createElement("span"), { role: "status" });
  #button = Object.assign(document.createElement("button"), { type: "button", hidden: true });
  #notice = Object.assign(document.createElement("p"), { role: "alert", hidden: true });
  #player;
  #poll;
  #rerunScript;
  /** @type {Status} */
  #status = { state: "live", detail: "", has_changed: false, is_watching: true };
  #shouldResume = false;
  #isSidebarStale = false;
  #lastRerunTime = 0;

  /**
   * @param {Player} player
   * @param {(message: { resume: boolean }) => Promise<Status | null>} poll Null is a failure.
   * @param {() => void} rerunScript Redraws Streamlit's own elements.
   */
  constructor(player, poll, rerunScript) {
    this.#player = player;
    this.#poll = poll;
    this.#rerunScript = rerunScript;
    this.#label.ariaLabel = "Live status";
    this.#button.onclick = (event) => {
      // The first click of a double click gives the button the opposite action.
      if (event.detail <= 1) this.#toggleFollowing();
    };
    this.element.append(this.#label, this.#button, this.#notice);
    document.addEventListener("reverie-paint", () => this.#render());
    this.#render();
    this.#runPollLoop().catch(reportError);
  }

  get #isFollowing() {
    return this.#status.is_watching && (!this.#player.view || this.#player.isFollowing);
  }

  #toggleFollowing() {
    if (this.#isFollowing) this.#player.followsEnd = false;
    else {
      this.#shouldResume = !this.#status.is_watching;
      this.#player.seekToEnd();
    }
    this.#render();
  }

  async #runPollLoop() {
    for (;;) {
      const startTime = performance.now();
      if (!document.hidden) await this.#update();
      await sleep(Math.max(MIN_POLL_INTERVAL_MS, IDLE_RATIO * (performance.now() - startTime)));
    }
  }

  async #update() {
    const player = this.#player;
    const resume = this.#shouldResume;
    this.#shouldResume = false;
    this.#status = (await this.#poll({ resume })) ?? DISCONNECTED;
    this.#render();
    this.#isSidebarStale ||= this.#status.has_changed;
    // During playback, the next batch of frames brings the new end.
    if (this.#status.has_changed && !player.playing) {
      player.refresh();
      const { pendingRequest } = player;
      while (pendingRequest && player.pendingRequest === pendingRequest && player.view?.isConnected)
        await sleep(IDLE_CHECK_INTERVAL_MS);
    }
    const isDue = resume || performance.now() - this.#lastRerunTime > MIN_RERUN_INTERVAL_MS;
    if (this.#isSidebarStale && isDue && !player.playing && !isUsingWidget()) {
      this.#isSidebarStale = false;
      this.#lastRerunTime = performance.now();
      this.#rerunScript();
    }
  }

  #render() {
    const { state, detail, is_watching } = this.#status;
    const isPaused = state === "live" && !this.#isFollowing;
    this.element.dataset.state = isPaused ? "paused" : state;
    this.element.title = detail;
    setText(this.#label, isPaused ? "Live, behind" : LABELS[state]);
    setText(this.#button, this.#isFollowing ? "Stay here" : "Follow");
    this.#button.hidden = !this.#player.view?.isConnected || (is_watching && state !== "live");
    this.#notice.hidden = state !== "stopped";
    setText(this.#notice, this.#notice.hidden ? "" : detail);
  }
}

/** Returns whether a script run would disturb a dialog, a half-made edit or its error message. */
function isUsingWidget() {
  const selector =
    "[role=dialog], [data-testid=stSidebar] :is(input:not([role=switch]):focus, .rv-error)";
  return document.querySelector(selector) !== null;
}

/**
 * Sets the text only if it differs, because a screen reader announces every write to a status.
 * @param {HTMLElement} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
