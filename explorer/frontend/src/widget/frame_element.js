// Creates and connects the iframes that run frame.js.

/** @param {string} title */
export function createFrame(title) {
  const frame = Object.assign(document.createElement("iframe"), { title });
  frame.style.cssText =
    "display:block;box-sizing:border-box;width:100%;height:100%;border:1px solid #8885;border-radius:8px";
  return frame;
}

/**
 * Returns a port to the script of `frame`, which must have loaded.
 * @param {HTMLIFrameElement} frame
 */
export function connectFrame(frame) {
  const { port1: port, port2: framePort } = new MessageChannel();
  frame.contentWindow?.postMessage(null, "*", [framePort]);
  return port;
}

/**
 * Returns the file that `buffers` hold, compressed with gzip.
 * @param {DataView<ArrayBuffer>[]} buffers
 */
export function decompress(buffers) {
  const stream = new Blob(buffers).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).blob();
}
