// The entry point of a widget's iframe. It reaches the kernel through a port that main.js sends.

/** @import { FrameMessage } from "./types.js" */
import { ShellPage } from "../shell/page.js";
import { ShellTransport } from "../shell/transport.js";

class WidgetFrame {
  #port;
  #transport;
  #page;
  /** @type {PromiseWithResolvers<string> | null} The URL of plotly.js, once it is requested. */
  #plotlyUrl = null;

  /** @param {MessagePort} port */
  constructor(port) {
    this.#port = port;
    this.#transport = new ShellTransport(
      (message) => port.postMessage(message),
      () => this.#requestPlotly(),
    );
    this.#page = new ShellPage(this.#transport, (key, value) =>
      this.#transport.post({ type: "input", key, value }),
    );
    port.onmessage = ({ data }) => this.#handleMessage(data);
  }

  /** @param {FrameMessage} message */
  #handleMessage(message) {
    if (message.type === "reply") this.#page.applyReply(this.#transport.receiveReply(message.text));
    else if (message.type === "update") this.#applyUpdate(message.text);
    else if (message.type === "preview") this.#applyPreview(message.text, message.isDark);
    else if (message.type === "theme") this.#setTheme(message.isDark);
    else if (message.type === "plotly") {
      const script = new Blob([message.script], { type: "text/javascript" });
      this.#plotlyUrl?.resolve(URL.createObjectURL(script));
    }
  }

  /**
   * Applies the theme. The first call, which precedes every other message, opens the session.
   * @param {boolean} isDark
   */
  #setTheme(isDark) {
    const { style } = document.documentElement;
    const previous = style.colorScheme;
    style.colorScheme = isDark ? "dark" : "light";
    if (!previous) this.#transport.post({ type: "connect", dark: isDark });
    else if (previous !== style.colorScheme) this.#page.player.refresh();
  }

  /** @param {string} text */
  #applyUpdate(text) {
    // Before the first reply, an update is a patch for the frame that this one replaced.
    if (!this.#page.player.view) return;
    const reply = JSON.parse(text);
    this.#transport.deliverReply(reply);
    this.#page.applyReply(reply);
  }

  /**
   * Paints the reply `text` in a frame that has no session, and so accepts no input.
   * @param {string} text
   * @param {boolean} isDark
   */
  #applyPreview(text, isDark) {
    this.#transport.close();
    document.body.inert = true;
    document.documentElement.style.colorScheme = isDark ? "dark" : "light";
    this.#page.applyReply(this.#transport.receiveReply(text));
  }

  #requestPlotly() {
    if (!this.#plotlyUrl) {
      this.#plotlyUrl = Promise.withResolvers();
      this.#port.postMessage({ type: "plotly" });
    }
    return this.#plotlyUrl.promise;
  }
}

addEventListener("message", ({ source, ports: [port] }) => {
  if (source === parent && port) new WidgetFrame(port);
});
// A page's link resolves against the notebook's URL, so it must not open in another tab.
addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest('a[href^="#"]'))
    event.preventDefault();
});
