// One view's calls to the kernel. explorer/hosts/widget/widget.py documents the messages.

/** @import { KernelMessage, WidgetModel } from "./types.js" */
import { decompress } from "./frame_element.js";

const WAITING_DELAY_MS = 4000;
const WAITING_MESSAGE =
  "Reverie is waiting for the kernel, which may be running a cell. " +
  "If the kernel has restarted, run this cell again.";

/**
 * @typedef {object} ChannelListener
 * @property {(text: string) => void} onUpdate Receives a reply that the model's training caused.
 * @property {(text: string) => void} onNotice Why there is no reply, or empty once there is one.
 */

/** Makes one call at a time, because marimo may reorder concurrent messages. */
export class KernelChannel {
  #model;
  #listener;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #waitingTimer;
  // `crypto.randomUUID` is unavailable over plain HTTP.
  #viewId = crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** @type {Promise<unknown>} */
  #lastCall = Promise.resolve();
  /** @type {(text: string, buffers: DataView<ArrayBuffer>[]) => void} */
  #handleReply = () => {};

  /**
   * @param {WidgetModel} model
   * @param {AbortSignal} signal Closes the channel.
   * @param {ChannelListener} listener
   */
  constructor(model, signal, listener) {
    this.#model = model;
    this.#listener = listener;
    /** @type {(message: KernelMessage, buffers: DataView<ArrayBuffer>[]) => void} */
    const receive = (message, buffers) => {
      // Every view of the widget, in every tab, receives every message.
      if (message.view !== this.#viewId) return;
      if (message.type === "update") {
        listener.onUpdate(message.text);
        return;
      }
      clearTimeout(this.#waitingTimer);
      const hasFailed = message.type === "failure";
      listener.onNotice(hasFailed ? `${message.text} Reload the page to continue.` : "");
      if (!hasFailed) this.#handleReply(message.text, buffers);
    };
    model.on("msg:custom", receive);
    const closeView = () => {
      try {
        model.send({ type: "close", view: this.#viewId });
      } catch {
        // JupyterLab throws if the view is being removed because its kernel has shut down.
      }
    };
    window.addEventListener("pagehide", closeView, { signal });
    signal.addEventListener("abort", () => {
      model.off("msg:custom", receive);
      closeView();
    });
  }

  /**
   * Sends `message` to the view's host.
   * @param {object} message
   * @param {(text: string) => void} onReply Called on arrival, so that no update can overtake it.
   */
  sendMessage(message, onReply) {
    this.#call({ type: "message", text: JSON.stringify(message) }, onReply);
  }

  /**
   * Returns the file `name`.
   * @param {string} name
   */
  async fetchAsset(name) {
    return decompress(await this.#call({ type: "asset", name }));
  }

  /**
   * Sends `content` after every earlier call has ended, and returns the buffers of its reply.
   * @param {object} content
   * @param {(text: string) => void} [onReply]
   */
  #call(content, onReply) {
    /** @type {PromiseWithResolvers<DataView<ArrayBuffer>[]>} */
    const { promise, resolve } = Promise.withResolvers();
    this.#lastCall.then(() => {
      const showNotice = () => this.#listener.onNotice(WAITING_MESSAGE);
      this.#waitingTimer = setTimeout(showNotice, WAITING_DELAY_MS);
      this.#handleReply = (text, buffers) => {
        onReply?.(text);
        resolve(buffers);
      };
      this.#model.send({ ...content, view: this.#viewId });
    });
    this.#lastCall = promise;
    return promise;
  }
}
