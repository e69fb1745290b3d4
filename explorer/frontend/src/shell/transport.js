// Exchanges messages with a `ShellHost`, which answers them in order. explorer/hosts/shell/host.py
// documents the messages and the replies.

/** @import { Message } from "../response_decoder.js" */
/** @import { FrameRequest, FrameResponse, PlotlyUrl } from "../types.js" */
import { ResponseDecoder } from "../response_decoder.js";

/**
 * @typedef {{ type: "refresh" }
 *   | { type: "request", request: FrameRequest & { base_id: string } }
 *   | { type: "input", key: string, value: unknown }
 *   | { type: "connect", dark: boolean }
 *   | { type: "open" | "navigate", link: string }} HostMessage
 */

/**
 * @typedef {object} Reply
 * @property {Message} player
 * @property {Record<string, string>} [shell]
 * @property {string} [fragment]
 * @property {{ name: string, base64: string }} [download]
 * @property {string} [error]
 * @property {boolean} [is_frame_missing]
 */

export class ShellTransport {
  #postMessage;
  #plotlyUrl;
  #decoder = new ResponseDecoder();
  /** @type {(response: FrameResponse) => void} */
  #deliver = () => {};
  /** @type {(() => void)[]} A resolver for each unanswered message, oldest first. */
  #resolvers = [];
  #isClosed = false;

  /**
   * @param {(message: HostMessage) => void} postMessage
   * @param {PlotlyUrl} plotlyUrl
   */
  constructor(postMessage, plotlyUrl) {
    this.#postMessage = postMessage;
    this.#plotlyUrl = plotlyUrl;
  }

  get isClosed() {
    return this.#isClosed;
  }

  /** @param {FrameRequest} request */
  send(request) {
    this.post({ type: "request", request: { ...request, base_id: this.#decoder.lastId } });
  }

  /** @param {(response: FrameResponse) => void} listener */
  subscribe(listener) {
    this.#deliver = listener;
  }

  /**
   * Sends `message`. Resolves when its reply has been delivered, or the transport is closed.
   * @param {HostMessage} message
   * @returns {Promise<void>}
   */
  post(message) {
    if (this.#isClosed) return Promise.resolve();
    this.#postMessage(message);
    return new Promise((resolve) => this.#resolvers.push(resolve));
  }

  /**
   * Gives the player the response in `reply`.
   * @param {Reply} reply
   */
  deliverReply(reply) {
    // No message is lost, so the decoder always has the base.
    const response = /** @type {FrameResponse} */ (this.#decoder.decode(reply.player));
    this.#deliver({ ...response, plotly_url: this.#plotlyUrl });
  }

  /**
   * Delivers `text`, the JSON reply to the oldest unanswered message, and returns it parsed.
   * @param {string} text
   * @returns {Reply}
   */
  receiveReply(text) {
    this.#resolvers.shift()?.();
    const reply = JSON.parse(text);
    this.deliverReply(reply);
    return reply;
  }

  /** Abandons the unanswered messages, and drops all later ones. */
  close() {
    this.#isClosed = true;
    for (const resolve of this.#resolvers.splice(0)) resolve();
  }
}
