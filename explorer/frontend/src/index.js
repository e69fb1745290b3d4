// The entry point for every host.

/** @import { Transport } from "./types.js" */
import { bindHighlights } from "./highlight.js";
import { PageView } from "./page_view.js";
import { Player } from "./player.js";

/**
 * Creates a player in `element`, which stays empty until `transport` delivers a response.
 *
 * The element gets `data-busy`, `data-step` and `data-mode` attributes, and dispatches a bubbling
 * `reverie-paint` event after each frame.
 *
 * @param {HTMLElement} element
 * @param {Transport} transport
 * @returns {Player} The player, which is also available as `element.player`.
 */
export function mountPlayer(element, transport) {
  const player = new Player(
    transport,
    (response) => new PageView(element, response, player, transport.isReadOnly ?? false),
  );
  const { signal } = player;
  element.classList.add("rv-player");
  Object.assign(element, { player });
  element.addEventListener("keydown", (event) => player.handleKey(event), { signal });
  window.addEventListener("storage", ({ key }) => player.handleStorageChange(key), { signal });
  bindHighlights(element, () => player.view?.charts.values() ?? [], signal);
  transport.subscribe((response) => player.receive(response));
  return player;
}
