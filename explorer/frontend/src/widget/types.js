// Type definitions only.

/**
 * @typedef {object} WidgetState
 * @property {number | null} _height
 * @property {DataView<ArrayBuffer> | null} _preview_document
 * @property {{ light?: string, dark?: string }} _preview_replies
 */

/**
 * The part of anywidget's model that the widget uses.
 * @typedef {object} WidgetModel
 * @property {<Name extends keyof WidgetState>(name: Name) => WidgetState[Name]} get
 * @property {(content: object) => void} send
 * @property {(event: string, listener: KernelListener) => void} on
 * @property {(event: string, listener: KernelListener) => void} off
 */

/** @typedef {{ type: "reply" | "update" | "failure", view: string, text: string }} KernelMessage */
/** @typedef {(message: KernelMessage, buffers: DataView<ArrayBuffer>[]) => void} KernelListener */

/**
 * What a view posts to its frame.
 * @typedef {{ type: "reply" | "update", text: string }
 *   | { type: "theme", isDark: boolean }
 *   | { type: "preview", text: string, isDark: boolean }
 *   | { type: "plotly", script: Blob }} FrameMessage
 */

export {};
