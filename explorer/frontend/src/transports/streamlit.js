// The Streamlit transport. It posts requests to a route of its own, because every script run makes
// Streamlit render its page several times. Its player is the only one in the document, so it also
// maintains the URL, mirrors `data-mode` to the body, and forwards keys pressed outside the player.

/** @import { Message } from "../response_decoder.js" */
/** @import { FrameRequest, FrameResponse } from "../types.js" */
import { mountPlayer } from "../index.js";
import { ResponseDecoder } from "../response_decoder.js";
import { mountShell } from "../shell/shell.js";
import { blockRepeatedSubmissions } from "./form_guard.js";
import { LiveStatus } from "./live_status.js";

const POLL_INTERVAL_MS = 500;
const PROGRESS_DELAY_MS = 600;
const SIDEBAR_REFRESH_DELAY_MS = 400;
const CONTROLS_REGION = "slot controls";

/**
 * The argument that Streamlit passes to a v2 component.
 * @typedef {object} Component
 * @property {Uint8Array} data A message for `ResponseDecoder`, as UTF-8 JSON.
 * @property {HTMLElement} parentElement
 * @property {(key: string, value: unknown) => void} setStateValue
 */

/** @typedef {FrameResponse & { slot_controls: string, sequence_number: number }} HostResponse */

class StreamlitTransport {
  controlsElement = Object.assign(document.createElement("div"), {
    innerHTML: `<div class="rv-shell-stack" data-shell-region="${CONTROLS_REGION}"></div>`,
  });

  #element = document.createElement("div");
  /** @type {(response: FrameResponse) => void} */
  #deliver = () => {};
  /** @type {Component["setStateValue"]} */
  #setStateValue = () => {};
  #player = mountPlayer(this.#element, this);
  #controls = mountShell(this.controlsElement, (key, value) => this.#post({ key, value }));
  #controlsMarkup = "";
  #decoder = new ResponseDecoder();
  /** Settles when every message so far has been answered. */
  #queue = Promise.resolve();
  /** @type {LiveStatus | undefined} */
  #liveStatus;
  #sessionId = "";
  #sequenceNumber = 0;
  #rerunCount = 0;
  #hasFailed = false;
  #wasDisconnected = false;

  constructor() {
    window.addEventListener("keydown", (event) => {
      if (!event.composedPath().includes(this.#element)) this.#player.handleKey(event);
    });
    this.#element.addEventListener("reverie-paint", () => this.#mirrorMode());
    blockRepeatedSubmissions();
    setInterval(() => this.#pollConnection(), POLL_INTERVAL_MS);
  }

  /** @param {FrameRequest} request */
  send(request) {
    this.#post({ request });
  }

  /** @param {(response: FrameResponse) => void} listener */
  subscribe(listener) {
    this.#deliver = listener;
  }

  /**
   * Moves the player into `parentElement` if necessary, and delivers the response in `data`.
   * @param {Component} component
   */
  render({ data, parentElement, setStateValue }) {
    this.#setStateValue = setStateValue;
    const isMoved = this.#element.parentNode !== parentElement;
    if (isMoved) {
      parentElement.append(this.#element);
      this.#player.resetConnection();
    }
    const isDelivered = this.#receive(JSON.parse(new TextDecoder().decode(data)));
    if (isMoved && !isDelivered) this.#post({});
    else if (this.#hasFailed && this.#player.pendingRequest) this.send(this.#player.pendingRequest);
    this.#hasFailed = false;
  }

  /**
   * Returns the element that follows the watched model. The first call starts its polling.
   * @param {string} sessionId
   */
  getLiveStatusElement(sessionId) {
    this.#liveStatus ??= new LiveStatus(
      this.#player,
      (message) => postJson(`live/${sessionId}`, message),
      () => this.#element.isConnected && this.#rerunScript(),
    );
    return this.#liveStatus.element;
  }

  /**
   * Delivers the response in `message`, and returns whether it did.
   * @param {Message} message
   */
  #receive(message) {
    const response = /** @type {HostResponse | null} */ (this.#decoder.decode(message));
    if (!response) {
      // Its base is still in flight, or Streamlit has replaced the base before rendering it.
      this.#post({});
      return false;
    }
    this.#sessionId ||= response.session_id;
    // A new session means that the server has restarted. The URL restores the run.
    if (response.session_id !== this.#sessionId) location.reload();
    if (response.sequence_number <= this.#sequenceNumber) return false;
    this.#sequenceNumber = response.sequence_number;

    const { version, view } = this.#player;
    // During playback only the position changes, and the request made on pausing records it.
    const isPlaybackBatch = response.request.is_playing && response.revision === version.revision;
    if (response.query_string && !isPlaybackBatch) replaceQueryString(response.query_string);
    this.#deliver(response);
    this.#mirrorMode();
    if (response.slot_controls !== this.#controlsMarkup) {
      this.#controlsMarkup = response.slot_controls;
      this.#controls.paint({ [CONTROLS_REGION]: response.slot_controls });
    }
    // Streamlit removes an empty sidebar, and restores the logo, only after one more script run.
    if (view && version.page !== "lessons" && response.page === "lessons") {
      setTimeout(() => this.#rerunScript(), SIDEBAR_REFRESH_DELAY_MS);
    }
    return true;
  }

  /**
   * Sends a `PlayerMessage` after the earlier ones. An empty one asks for the current response.
   * @param {object} message
   */
  #post(message) {
    const exchange = async () => {
      const timerId = setTimeout(() => setWaiting(true), PROGRESS_DELAY_MS);
      /** @type {{ needs_rerun: boolean, response: Message | null } | null} */
      const reply = await postJson(`player/${this.#sessionId}`, {
        ...message,
        base_id: this.#decoder.lastId,
      });
      clearTimeout(timerId);
      setWaiting(false);
      this.#hasFailed = !reply;
      if (reply?.response) this.#receive(reply.response);
      // After the next paint, so that Streamlit's rendering does not delay the frame.
      if (reply?.needs_rerun) requestAnimationFrame(() => setTimeout(() => this.#rerunScript()));
    };
    this.#queue = this.#queue.then(exchange).catch(reportError);
    return this.#queue;
  }

  #rerunScript() {
    // Streamlit ignores a state value that has not changed.
    this.#setStateValue("rerun", ++this.#rerunCount);
  }

  #mirrorMode() {
    const { mode = "" } = this.#element.dataset;
    if (document.body.dataset.mode !== mode) document.body.dataset.mode = mode;
  }

  /** After a failure, reruns the script. That shows the error, or reveals a server restart. */
  #pollConnection() {
    const app = document.querySelector("[data-test-script-state]");
    const isConnected = app?.getAttribute("data-test-connection-state") === "CONNECTED";
    const isIdle = app?.getAttribute("data-test-script-state") === "notRunning";
    const isRecovering = this.#wasDisconnected || (this.#hasFailed && isIdle);
    if (isConnected && isRecovering && this.#element.isConnected) this.#rerunScript();
    this.#wasDisconnected = !isConnected;
  }
}

/**
 * Returns the server's reply to `body`, or null if the request fails.
 * @template Reply
 * @param {string} url
 * @param {object} body
 * @returns {Promise<Reply | null>}
 */
async function postJson(url, body) {
  try {
    const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

/** @param {boolean} isWaiting Whether to show the progress bar. */
function setWaiting(isWaiting) {
  document.body.toggleAttribute("data-waiting", isWaiting);
}

/** @param {string} queryString */
function replaceQueryString(queryString) {
  const embedParameter = new URLSearchParams(location.search).has("embed") ? "&embed=true" : "";
  try {
    history.replaceState(history.state, "", `${location.pathname}?${queryString}${embedParameter}`);
  } catch {
    // replaceState is rate-limited. The next response sets the URL again.
  }
}

/**
 * Streamlit remounts the components on each page, but evaluates this module once. Reusing the
 * transport preserves the position, the speed and the queued actions across pages.
 */
const transport = new StreamlitTransport();

/**
 * Called by Streamlit for each script run.
 * @param {Component} component
 */
export function renderPlayer(component) {
  // A link from a static site has the page and the query in its fragment, which the server lacks.
  if (/^#\/\w*\?/.test(location.hash)) location.replace(`./${location.hash.slice(2)}`);
  else transport.render(component);
}

/**
 * Called by Streamlit when it mounts the sidebar's component.
 * @param {Component} component
 */
export function renderSlotControls({ parentElement }) {
  const element = transport.controlsElement;
  if (element.parentNode !== parentElement) parentElement.append(element);
}

/**
 * Called by Streamlit for each script run, if the app follows a model.
 * @param {{ data: string, parentElement: HTMLElement }} component Its data is the session id.
 */
export function renderLiveStatus({ data, parentElement }) {
  const element = transport.getLiveStatusElement(data);
  if (element.parentNode !== parentElement) parentElement.append(element);
}
