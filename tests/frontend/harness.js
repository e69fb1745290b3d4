// A real player, connected to a fake view and a fake session whose messages the test delivers.

/** @import { PageView } from "../../explorer/frontend/src/page_view.js" */
/** @import { Frame, FrameRequest, FrameResponse } from "../../explorer/frontend/src/types.js" */
import { Player } from "../../explorer/frontend/src/player.js";

export const FACT_COUNT = 400;

/** Messages arrive in order in each direction, but only when `serve` or `deliver` is called. */
export class Harness {
  /** @type {(FrameRequest | "edit")[]} "edit" is a change made in the host's own controls. */
  serverInbox = [];
  /** @type {FrameResponse[]} */
  playerInbox = [];
  /** @type {FrameRequest[]} */
  sentRequests = [];
  /** @type {Frame[]} */
  paintedFrames = [];
  revision = 0;
  factCount = FACT_COUNT;
  breakpointPosition = -1;
  /** @type {FrameResponse["state_update"]} */
  stateUpdate = { id: "initial", fields: {}, sets_position: true, replaces_fields: false };

  /** @type {Partial<FrameRequest>} */
  #request = {};
  /** @type {FrameRequestCallback | null} */
  #animationCallback = null;
  #time = 0;

  constructor() {
    globalThis.requestAnimationFrame = (callback) => {
      this.#animationCallback = callback;
      return 1;
    };
    globalThis.cancelAnimationFrame = () => {};
    /** @type {Partial<PageView>} */
    const view = {
      isDark: false,
      isConnected: true,
      hasHover: false,
      paint: (frame) => this.paintedFrames.push(frame),
      setInputValues() {},
      showStatus() {},
      resetZoom() {},
      dispose() {},
    };
    const send = (/** @type {FrameRequest} */ request) => {
      this.sentRequests.push(request);
      this.serverInbox.push(request);
    };
    this.player = new Player({ send, subscribe() {} }, () => /** @type {PageView} */ (view));
    this.player.receive(this.#buildResponse());
  }

  /** Lets the session handle its oldest message. */
  serve() {
    const message = this.serverInbox.shift();
    if (!message) return;
    if (message === "edit") this.revision++;
    else this.#request = message;
    this.playerInbox.push(this.#buildResponse());
  }

  /** Delivers the oldest response to the player. */
  deliver() {
    const response = this.playerInbox.shift();
    if (response) this.player.receive(response);
  }

  /** Exchanges messages until none is in flight. */
  flush() {
    while (this.serverInbox.length > 0 || this.playerInbox.length > 0) {
      this.serve();
      this.deliver();
    }
  }

  /** Runs one animation frame, a second after the previous one. */
  tick() {
    const callback = this.#animationCallback;
    this.#animationCallback = null;
    this.#time += 1000;
    callback?.(this.#time);
  }

  /** @returns {FrameResponse} */
  #buildResponse() {
    const {
      id = 0,
      position = 0,
      first_position,
      frame_count = 1,
      stride = 1,
      fields = {},
      action,
    } = this.#request;
    const frames = Array.from({ length: frame_count }, (_, index) => {
      const fact = Math.min(this.factCount, (first_position ?? position) + index * stride);
      return {
        position: { fact, token: fact },
        include_hover: true,
        regions: { revision: String(this.revision), window: fields.window },
        is_breakpoint: fact === this.breakpointPosition,
      };
    });
    return {
      page: "playground",
      revision: this.revision,
      layout: "",
      end_position: { fact: this.factCount, token: this.factCount },
      frames,
      request: { id, fields, dark: false, is_playing: first_position !== undefined },
      state_update: this.stateUpdate,
      dataset_digest: "",
      session_id: "",
      query_string: "",
      acknowledged_action_id: action?.id ?? "",
      error: "",
      storage: null,
    };
  }
}
