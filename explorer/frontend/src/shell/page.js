// Connects the player, the shell and the status bar of a document that shows only the explorer.

/** @import { Reply, ShellTransport } from "./transport.js" */
import { decodeBase64, downloadFile } from "../download.js";
import { mountPlayer } from "../index.js";
import { mountShell } from "./shell.js";
import { StatusBar } from "./status_bar.js";

/** @param {string} id */
export function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

export class ShellPage {
  playerElement = getElement("rv-shell-player");
  statusBar = new StatusBar(getElement("rv-shell-status"));

  /**
   * @param {ShellTransport} transport
   * @param {(key: string, value: unknown) => Promise<void>} sendInput Posts a control's input.
   */
  constructor(transport, sendInput) {
    this.player = mountPlayer(this.playerElement, transport);
    this.shell = mountShell(document.body, sendInput);
    addEventListener("keydown", (event) => {
      const isInDialog = event.target instanceof Element && event.target.closest("dialog");
      if (!isInDialog && !event.composedPath().includes(this.playerElement))
        this.player.handleKey(event);
    });
  }

  /**
   * Applies the parts of `reply` that are not for the player.
   * @param {Reply} reply
   */
  applyReply(reply) {
    if (this.playerElement.hasAttribute("data-stale")) this.statusBar.hide();
    this.playerElement.toggleAttribute("data-stale", reply.is_frame_missing ?? false);
    if (reply.error) this.statusBar.showError(reply.error);
    if (reply.shell) this.shell.paint(reply.shell);
    if (reply.download) downloadFile(reply.download.name, decodeBase64(reply.download.base64));
  }
}
