// The anywidget module. Each view is an iframe, which isolates the explorer's ids, styles, keys and
// plotly.js from the notebook, and gives its media queries the width of the cell.

/** @import { FrameMessage, WidgetModel } from "./types.js" */
import { connectFrame, createFrame } from "./frame_element.js";
import { KernelChannel } from "./kernel_channel.js";
import { Preview } from "./preview.js";
import { observeTheme } from "./theme.js";

const DEFAULT_HEIGHT = 720;
/** marimo's editor scrolls a taller output. */
const MARIMO_EDITOR_HEIGHT = 576;
/** No preview is loaded if the kernel has answered within this time. */
const PREVIEW_DELAY_MS = 500;
const NOTICE_STYLE =
  "position:absolute;inset:6px 0 auto;width:fit-content;max-width:90%;margin:auto;" +
  "padding:10px 16px;border:1px solid gray;border-radius:10px;background:Canvas;" +
  "color:CanvasText;font:14px sans-serif";

class WidgetView {
  #container = document.createElement("div");
  #frame = createFrame("Reverie Explorer");
  #notice = document.createElement("div");
  #abortController = new AbortController();
  #channel;
  #assets;
  #preview;
  #isDark = false;
  /** @type {MessagePort | null} Null until the frame has loaded. */
  #port = null;

  /**
   * @param {WidgetModel} model
   * @param {HTMLElement} element
   * @param {Map<string, Blob>} assets The files that any view of `model` has received, by name.
   */
  constructor(model, element, assets) {
    this.#assets = assets;
    this.#preview = new Preview(model);
    this.#channel = new KernelChannel(model, this.#abortController.signal, {
      onUpdate: (text) => this.#postToFrame({ type: "update", text }),
      onNotice: (textContent) => Object.assign(this.#notice, { textContent, hidden: !textContent }),
    });
    this.#container.className = "rv-widget";
    const height = model.get("_height") ?? getDefaultHeight(element);
    this.#container.style.cssText = `position:relative;width:100%;height:${height}px`;
    Object.assign(this.#notice, { hidden: true, role: "status" });
    this.#notice.style.cssText = NOTICE_STYLE;
    this.#container.append(this.#notice);
    element.append(this.#container);
  }

  async start() {
    observeTheme(this.#container, this.#abortController.signal, (isDark) => {
      this.#isDark = isDark;
      this.#notice.style.colorScheme = isDark ? "dark" : "light";
      this.#postToFrame({ type: "theme", isDark });
      this.#preview.setTheme(isDark);
    });
    setTimeout(() => this.#preview.show(this.#container), PREVIEW_DELAY_MS);
    this.#frame.srcdoc = await (await this.#loadAsset("frame.html")).text();
    // The frame loads again whenever the notebook moves its cell.
    this.#frame.onload = () => this.#connectFrame();
    this.#container.prepend(this.#frame);
  }

  dispose() {
    this.#port?.close();
    this.#preview.dispose();
    this.#container.remove();
    this.#abortController.abort();
  }

  #connectFrame() {
    this.#port?.close();
    const port = connectFrame(this.#frame);
    this.#port = port;
    port.onmessage = async ({ data }) => {
      if (data.type === "plotly")
        port.postMessage({ type: "plotly", script: await this.#loadAsset("plotly.js") });
      else
        this.#channel.sendMessage(data, (text) => {
          port.postMessage({ type: "reply", text });
          this.#preview.dispose();
        });
    };
    this.#postToFrame({ type: "theme", isDark: this.#isDark });
  }

  /** @param {FrameMessage} message */
  #postToFrame(message) {
    this.#port?.postMessage(message);
  }

  /** @param {string} name */
  async #loadAsset(name) {
    const asset = this.#assets.get(name) ?? (await this.#channel.fetchAsset(name));
    this.#assets.set(name, asset);
    return asset;
  }
}

/** @param {HTMLElement} element */
function getDefaultHeight(element) {
  const root = element.getRootNode();
  const isClipped = root instanceof ShadowRoot && root.host.closest(".marimo-cell.interactive");
  return isClipped ? MARIMO_EDITOR_HEIGHT : DEFAULT_HEIGHT;
}

export default function createWidget() {
  /** @type {Map<string, Blob>} */
  const assets = new Map();
  return {
    /** @param {{ model: WidgetModel, el: HTMLElement }} context */
    render({ model, el }) {
      const view = new WidgetView(model, el, assets);
      view.start();
      return () => view.dispose();
    },
  };
}
