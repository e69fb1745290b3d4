// Rebuilds responses from the messages of explorer/session/response_encoder.py.

/** @import { Patch } from "./patches.js" */
/** @import { Frame, FrameResponse } from "./types.js" */
import { applyPatch } from "./patches.js";

/** More than the encoder keeps, so that a repeated message can still be decoded. */
const MAX_SNAPSHOTS = 8;

/** @typedef {{ id: string, base_id: string, header: Patch, frames: Patch[] }} Message */

export class ResponseDecoder {
  /** The id of the last decoded message, which each request names as its `base_id`. */
  lastId = "";
  /** @type {Map<string, { header: unknown, lastFrame: unknown }>} Oldest first. */
  #snapshots = new Map();

  /**
   * Returns the response in `message`, or null if its base was never received or has been evicted.
   * @param {Message} message
   * @returns {FrameResponse | null}
   */
  decode(message) {
    const base = message.base_id
      ? this.#snapshots.get(message.base_id)
      : { header: {}, lastFrame: {} };
    if (!base) return null;
    const header = /** @type {FrameResponse} */ (applyPatch(base.header, message.header));
    let { lastFrame } = base;
    const frames = message.frames.map((patch) => {
      lastFrame = applyPatch(lastFrame, patch);
      return /** @type {Frame} */ (lastFrame);
    });
    this.lastId = message.id;
    this.#snapshots.set(message.id, { header, lastFrame });
    const [oldestId] = this.#snapshots.keys();
    if (this.#snapshots.size > MAX_SNAPSHOTS) this.#snapshots.delete(oldestId);
    return { ...header, frames };
  }
}
