// The offline page's transport. It answers requests from the frames embedded in the page.

/** @import { FrameRequest, FrameResponse, Transport } from "../types.js" */
import { decodeBase64 } from "../download.js";
import { mountPlayer } from "../index.js";

/** @typedef {FrameResponse & { start_index: number }} Recording A response that has every frame. */

/**
 * @param {string} encoded Gzipped JSON in base64.
 * @returns {Promise<Recording>}
 */
function decodeRecording(encoded) {
  const bytes = decodeBase64(encoded);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

/**
 * Returns the response to `request`, whose positions are indices into `recording.frames`.
 * @param {Recording} recording
 * @param {FrameRequest} request
 * @returns {FrameResponse}
 */
function buildResponse(
  recording,
  { id, dark, position, first_position, frame_count = 1, stride = 1 },
) {
  const firstIndex = first_position ?? position;
  const lastIndex = recording.frames.length - 1;
  const indices = Array.from({ length: frame_count }, (_, offset) =>
    Math.min(firstIndex + offset * stride, lastIndex),
  );
  return {
    ...recording,
    request: { ...recording.request, id, dark, is_playing: first_position !== undefined },
    frames: [...new Set(indices)].map((index) => recording.frames[index]),
  };
}

/**
 * @param {Recording} recording
 * @returns {Transport}
 */
function createTransport(recording) {
  /** @type {(response: FrameResponse) => void} */
  let deliver;
  return {
    // Any input other than a position would need the model.
    isReadOnly: true,
    send: (request) => queueMicrotask(() => deliver(buildResponse(recording, request))),
    subscribe(listener) {
      deliver = listener;
      deliver({ ...recording, frames: [recording.frames[recording.start_index]] });
    },
  };
}

for (const element of /** @type {NodeListOf<HTMLElement>} */ (
  document.querySelectorAll("[data-recording]")
)) {
  mountPlayer(element, createTransport(await decodeRecording(element.dataset.recording ?? "")));
}
