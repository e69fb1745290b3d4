// The bar that shows the progress of loading, and errors.

/** @import { FailureCause } from "../site/types.js" */

/** @type {Record<FailureCause, string>} */
const FAILURE_MESSAGES = {
  download: "Part of this site did not download. Check your connection, and reload.",
  startup:
    "Python could not start in this browser. Close other tabs and reload, " +
    "or try a recent Chrome, Edge, Firefox or Safari.",
  crash: "Python has stopped in this tab. Reload to continue: your run and your answers are kept.",
};

export class StatusBar {
  #element;
  #text;
  #progress;
  #button;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    this.#text = /** @type {HTMLElement} */ (element.querySelector("p"));
    this.#progress = /** @type {HTMLProgressElement} */ (element.querySelector("progress"));
    this.#button = /** @type {HTMLElement} */ (element.querySelector("button"));
  }

  /**
   * @param {number} fraction The part that has been downloaded.
   * @param {boolean} hasFrame Whether the page has content meanwhile.
   */
  showProgress(fraction, hasFrame) {
    const activity = fraction < 1 ? "Python is downloading." : "Python is starting.";
    const detail = hasFrame ? "What you type or click is kept." : "Your page will open next.";
    this.#show("loading", `${activity} ${detail}`);
    this.#element.toggleAttribute("data-centred", !hasFrame);
    if (fraction < 1) this.#progress.value = fraction;
    else this.#progress.removeAttribute("value");
  }

  /**
   * Shows `message` until it is dismissed.
   * @param {string} message
   */
  showError(message) {
    this.#show("error", message);
    this.#element.removeAttribute("data-centred");
    this.#showButton("Dismiss", () => this.hide());
  }

  /** @param {FailureCause} cause */
  showFailure(cause) {
    this.#show("failed", FAILURE_MESSAGES[cause]);
    this.#showButton("Reload", () => location.reload());
  }

  hide() {
    this.#element.hidden = true;
    this.#element.removeAttribute("data-centred");
  }

  /**
   * @param {"loading" | "error" | "failed"} state
   * @param {string} message
   */
  #show(state, message) {
    this.#element.hidden = false;
    this.#element.dataset.state = state;
    this.#progress.hidden = state !== "loading";
    // A screen reader announces each assignment.
    if (this.#text.textContent !== message) this.#text.textContent = message;
  }

  /**
   * @param {string} label
   * @param {() => void} onclick
   */
  #showButton(label, onclick) {
    Object.assign(this.#button, { hidden: false, textContent: label, onclick });
  }
}
