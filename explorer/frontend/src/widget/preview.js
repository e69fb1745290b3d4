// The read-only frame that a view shows until the kernel answers, as under Run All. It is painted
// from the widget's state, which needs no request.

/** @import { FrameMessage, WidgetModel } from "./types.js" */
import { connectFrame, createFrame, decompress } from "./frame_element.js";

export class Preview {
  #model;
  #frame = createFrame("Preview of Reverie Explorer");
  #isDark = false;
  /** @type {MessagePort | null} Null until the frame has loaded. */
  #port = null;
  #isDisposed = false;

  /** @param {WidgetModel} model */
  constructor(model) {
    this.#model = model;
  }

  /**
   * Covers `container` with the preview, if the widget has one.
   * @param {HTMLElement} container
   */
  async show(container) {
    const frameDocument = this.#model.get("_preview_document");
    if (!frameDocument?.byteLength || this.#isDisposed) return;
    this.#frame.srcdoc = await (await decompress([frameDocument])).text();
    if (this.#isDisposed) return;
    this.#frame.style.cssText += "position:absolute;inset:0";
    this.#frame.onload = () => {
      this.#port?.close();
      this.#port = connectFrame(this.#frame);
      this.#paint();
    };
    this.#model.on("change:_preview_replies", this.#paint);
    container.prepend(this.#frame);
  }

  /** @param {boolean} isDark */
  setTheme(isDark) {
    this.#isDark = isDark;
    this.#paint();
  }

  dispose() {
    this.#isDisposed = true;
    this.#model.off("change:_preview_replies", this.#paint);
    this.#port?.close();
    this.#frame.remove();
  }

  #paint = () => {
    const isDark = this.#isDark;
    const text = this.#model.get("_preview_replies")[isDark ? "dark" : "light"];
    if (text)
      this.#port?.postMessage(/** @type {FrameMessage} */ ({ type: "preview", text, isDark }));
  };
}
