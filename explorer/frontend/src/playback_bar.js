// Binds the playback controls of a layout to a player.

/** @import { Player } from "./player.js" */
/** @import { Unit } from "./types.js" */

/**
 * Binds the `data-control` elements in `root` to `player`.
 * @param {HTMLElement} root
 * @param {Player} player
 * @returns {(() => void) | null} A function that updates the controls, or null if there are none.
 */
export function bindPlaybackBar(root, player) {
  // Buttons and selects have every input property that is used here.
  const getControl = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement} */ (root.querySelector(`[data-control="${name}"]`));
  const [playButton, timeline, unitSelect, speedSelect] = ["play", "timeline", "unit", "speed"].map(
    getControl,
  );
  if (!playButton) return null;

  playButton.onclick = () => (player.playing ? player.pause() : player.play());
  getControl("start").onclick = () => player.seek(0);
  getControl("end").onclick = () => player.seekToEnd();
  getControl("back").onclick = () => player.seek(Math.ceil(player.position) - 1);
  getControl("forward").onclick = () => player.seek(Math.floor(player.position) + 1);
  timeline.oninput = () => player.seek(Number(timeline.value));
  unitSelect.value = player.unit;
  unitSelect.onchange = () => player.setUnit(/** @type {Unit} */ (unitSelect.value));
  player.speed ||= speedSelect.value;
  speedSelect.value = player.speed;
  speedSelect.onchange = () => player.setSpeed(speedSelect.value);

  return () => {
    const label = player.playing ? "Pause" : "Play";
    if (playButton.dataset.label !== label) {
      playButton.dataset.label = label;
      playButton.textContent = label;
    }
    playButton.disabled = player.end === 0;
    timeline.disabled = player.end === 0;
    if (timeline.max !== String(player.end)) timeline.max = String(player.end);
    timeline.value = String(player.position);
  };
}
