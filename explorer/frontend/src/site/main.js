// The static site's entry point. It connects the player, the shell and the URL to the worker.

/** @import { Reply } from "../shell/transport.js" */
/** @import { Fields } from "../types.js" */
/** @import { Manifest, StartOptions } from "./types.js" */
import { getElement, ShellPage } from "../shell/page.js";
import { WorkerTransport } from "../transports/worker.js";
import { AddressBar } from "./address_bar.js";

const STORAGE_MESSAGE =
  "This run is too large for the address, and this browser would not store it. " +
  "Save it as a file before you reload.";

class Site {
  /** @type {Manifest} */
  #manifest = JSON.parse(getElement("rv-site-manifest").textContent);
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  #transport = new WorkerTransport(this.#worker, this.#manifest.plotly, {
    onProgress: (fraction) => this.#showProgress(fraction),
    onReply: (reply, isStored) => this.#applyReply(reply, isStored),
    onFailure: (cause) => this.#page.statusBar.showFailure(cause),
  });
  #page = new ShellPage(this.#transport, (key, value) => this.#sendInput(key, value));
  #player = this.#page.player;
  #addressBar = new AddressBar(async (message) => {
    await this.#transport.post(message);
    // A link starts a new session, and only a request carries the browser's storage to it.
    if (message.type === "open") this.#player.refresh();
  });
  #isLoading = true;
  /**
   * The shell's last input during loading, and the player's state at that time.
   * @type {{ answered: Promise<void>, fields: Fields, wasPlaying: boolean } | null}
   */
  #earlyInput = null;

  start() {
    const darkQuery = matchMedia("(prefers-color-scheme: dark)");
    darkQuery.addEventListener("change", () => this.#player.refresh());
    /** @type {StartOptions} */
    const options = { manifest: this.#manifest, link: location.href, dark: darkQuery.matches };
    this.#worker.postMessage(options);
    // Any other address may name another run or page than the prerendered one.
    if (!location.search && /^#?\/?$/.test(location.hash))
      this.#paintPrerendered(darkQuery.matches);
    if (!this.#player.pendingRequest) this.#transport.post({ type: "refresh" });
    this.#showProgress(0);
  }

  /** @param {boolean} isDark */
  #paintPrerendered(isDark) {
    const { textContent } = getElement(isDark ? "rv-site-dark" : "rv-site-light");
    const [reply, firstVisitReply] = JSON.parse(textContent);
    this.#page.shell.paint(reply.shell);
    this.#transport.deliverReply(reply);
    const storedValues = Object.values(this.#player.pendingRequest?.storage ?? {});
    if (storedValues.every((value) => value === null))
      this.#transport.deliverReply(firstVisitReply);
    // The prerendered answer is not that of a newly typed question.
    this.#page.playerElement.addEventListener("input", () => this.#markStaleIfLoading());
  }

  #markStaleIfLoading() {
    if (this.#isLoading) this.#page.playerElement.toggleAttribute("data-stale", true);
  }

  /** @param {number} fraction */
  #showProgress(fraction) {
    if (this.#isLoading) this.#page.statusBar.showProgress(fraction, this.#player.view !== null);
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  #sendInput(key, value) {
    const answered = this.#transport.post({ type: "input", key, value });
    const { fields, playing } = this.#player;
    this.#markStaleIfLoading();
    if (this.#isLoading)
      this.#earlyInput = { answered, fields: { ...fields }, wasPlaying: playing };
    return answered;
  }

  /** Repeats what the player received after `#earlyInput`, whose reply may reset the player. */
  async #replayLaterInput() {
    if (!this.#earlyInput) return;
    const { answered, fields, wasPlaying } = this.#earlyInput;
    const changes = Object.entries(this.#player.fields).filter(
      ([key, text]) => text !== fields[key],
    );
    const play = this.#player.playing && !wasPlaying;
    await answered;
    this.#player.handleClick({ fields: Object.fromEntries(changes), play });
  }

  /**
   * @param {Reply} reply
   * @param {boolean} isStored
   */
  #applyReply(reply, isStored) {
    if (this.#isLoading) {
      this.#page.statusBar.hide();
      this.#replayLaterInput();
    }
    this.#isLoading = false;
    this.#page.applyReply(reply);
    if (!isStored && !reply.error) this.#page.statusBar.showError(STORAGE_MESSAGE);
    this.#addressBar.update(reply.fragment);
  }
}

new Site().start();
