// Actions that the session has not acknowledged, and the filter that drops double clicks.

/** @import { Action, QueuedAction } from "./types.js" */

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 6;

/** @typedef {{ page: string, revision: number }} Version The page and revision of a response. */

/**
 * The parts of a click or `pointerdown` event that identify a double click.
 * @typedef {object} Activation
 * @property {number} clientX
 * @property {number} clientY
 * @property {number} detail
 * @property {number} timeStamp
 * @property {string} [pointerType] Empty for a click made with the keyboard.
 */

/**
 * @param {Version} first
 * @param {Version} second
 */
export function isSameVersion(first, second) {
  return first.page === second.page && first.revision === second.revision;
}

/** A FIFO queue. Each request carries the oldest action until the session acknowledges it. */
export class ActionQueue {
  /** @type {QueuedAction[]} */
  #actions = [];
  #newestClickKey = "";
  /** @type {{ event: Activation, time: number, version: Version, isChange: boolean } | null} */
  #lastActivation = null;
  // `crypto.randomUUID` is unavailable over plain HTTP, which a shared server may use.
  #idPrefix = crypto.getRandomValues(new Uint32Array(2)).join("-");
  #nextId = 0;

  /** @returns {QueuedAction | undefined} */
  get oldest() {
    return this.#actions[0];
  }

  /**
   * Queues the actions of one click, unless the newest pending click is identical.
   * @param {Action[]} actions
   * @param {Version} version The version that is on screen.
   * @param {Activation} [event]
   */
  enqueue(actions, version, event) {
    const clickKey = JSON.stringify([actions, version]);
    if (this.#actions.length === 0 || clickKey !== this.#newestClickKey) {
      for (const action of actions) {
        const id = `${this.#idPrefix}-${this.#nextId++}`;
        this.#actions.push({ ...action, id, revision: version.revision });
      }
    }
    this.#newestClickKey = clickKey;
    const isChange = actions.some(({ type }) => type === "ApplyChange");
    this.#lastActivation = event ? { event, time: event.timeStamp, version, isChange } : null;
  }

  /**
   * Removes the oldest action if its id is `id`, and returns whether it did.
   * @param {string} id
   */
  acknowledge(id) {
    if (this.oldest?.id !== id) return false;
    this.#actions.shift();
    return true;
  }

  /**
   * Returns whether `event` is a double click, or a repeated Enter, whose first activation queued an
   * action. The page may have been repainted in between, so its target can be a different button.
   * @param {Activation} event
   * @param {Version} version The version that is on screen.
   */
  isRepeatedActivation(event, version) {
    const last = this.#lastActivation;
    if (!last) return false;
    const distance = Math.hypot(
      event.clientX - last.event.clientX,
      event.clientY - last.event.clientY,
    );
    const isSameSource = event.pointerType
      ? distance <= DOUBLE_CLICK_PIXELS
      : !last.event.pointerType;
    if (!isSameSource) return false;
    // Navigation may be repeated quickly on purpose, so only the second click of a series is dropped.
    if (!last.isChange) return event.detail === 2;
    const isRecent = event.timeStamp - last.time < DOUBLE_CLICK_MS;
    const isRepeated = event.detail > 1 || (isRecent && !isSameVersion(version, last.version));
    // Auto-repeat of a held key extends the interval.
    if (isRepeated && !event.pointerType) last.time = event.timeStamp;
    return isRepeated;
  }

  /** Makes the next activation count as a new one. */
  resetActivation() {
    this.#lastActivation = null;
  }
}
