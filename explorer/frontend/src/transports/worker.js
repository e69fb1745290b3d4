// The static site's transport, which reaches its host in a worker.

/** @import { Reply } from "../shell/transport.js" */
/** @import { FailureCause, WorkerEvent } from "../site/types.js" */
import { ShellTransport } from "../shell/transport.js";

/**
 * @typedef {object} WorkerListener
 * @property {(fraction: number) => void} onProgress
 * @property {(reply: Reply, isStored: boolean) => void} onReply
 * @property {(cause: FailureCause) => void} onFailure Called at most once. No reply follows it.
 */

export class WorkerTransport extends ShellTransport {
  #worker;
  #listener;

  /**
   * @param {Worker} worker
   * @param {string} plotlyUrl
   * @param {WorkerListener} listener
   */
  constructor(worker, plotlyUrl, listener) {
    super((message) => worker.postMessage(message), plotlyUrl);
    this.#worker = worker;
    this.#listener = listener;
    worker.onmessage = ({ data }) => this.#handleEvent(data);
    // A script that fails to load gives a plain event, with no message.
    worker.onerror = (event) => this.#fail(event.message ? "crash" : "download");
  }

  /** @param {WorkerEvent} event */
  #handleEvent(event) {
    if (this.isClosed) return;
    if (event.type === "progress") this.#listener.onProgress(event.fraction);
    else if (event.type === "failure") this.#fail(event.cause);
    else this.#listener.onReply(this.receiveReply(event.text), event.isStored);
  }

  /** @param {FailureCause} cause */
  #fail(cause) {
    if (this.isClosed) return;
    this.close();
    this.#worker.terminate();
    this.#listener.onFailure(cause);
  }
}
