// Downloads and starts Pyodide in the worker.
//
// Pyodide reports no progress, and waits forever if its WebAssembly module is missing or invalid.
// This module therefore wraps the worker's `fetch` and `WebAssembly.instantiateStreaming`. It also
// ignores the media types of .mjs and .wasm files, which some static hosts get wrong.

/** @import { FailureCause, Manifest } from "./types.js" */

/**
 * @typedef {object} LoadListener
 * @property {(fraction: number) => void} onProgress
 * @property {(cause: FailureCause, error: unknown) => void} onFailure
 */

/**
 * Returns Pyodide with the packages of `manifest` installed, and the opening run's file.
 * @param {Manifest} manifest
 * @param {string} baseUrl The URL of index.html.
 * @param {Record<string, string>} env Python's environment variables.
 * @param {LoadListener} listener
 */
export async function loadRuntime(manifest, baseUrl, env, listener) {
  const indexURL = new URL(`${manifest.runtime_directory}/`, baseUrl).href;
  // Requested before `fetch` is wrapped, because `download_bytes` does not include them.
  const modules = ["pyodide.mjs", "pyodide.asm.mjs"].map((name) =>
    importModule(indexURL + name, listener),
  );
  monitorDownloads(manifest.download_bytes, listener);
  monitorInstantiation(listener);
  const download = async (/** @type {string} */ path) =>
    (await fetch(new URL(path, baseUrl))).arrayBuffer();
  const [pyodide, runFile, ...archives] = await Promise.all([
    Promise.all(modules).then(([{ loadPyodide }, { default: createPyodideModule }]) =>
      loadPyodide({ indexURL, env, createPyodideModule }),
    ),
    manifest.run ? download(manifest.run) : undefined,
    ...manifest.packages.map(download),
  ]);
  listener.onProgress(1);
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir });
  return { pyodide, runFile };
}

/** @param {Response} response */
function checkStatus(response) {
  if (!response.ok) throw new Error(`HTTP status ${response.status} for ${response.url}`);
  return response;
}

/**
 * @param {string} url
 * @param {LoadListener} listener
 */
async function importModule(url, listener) {
  try {
    const source = await checkStatus(await fetch(url)).arrayBuffer();
    return await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  } catch (error) {
    listener.onFailure(error instanceof SyntaxError ? "startup" : "download", error);
    throw error;
  }
}

/**
 * @param {number} totalBytes
 * @param {LoadListener} listener
 */
function monitorDownloads(totalBytes, listener) {
  const nativeFetch = fetch;
  let receivedBytes = 0;
  const write = (/** @type {Uint8Array} */ chunk) => {
    receivedBytes += chunk.length;
    listener.onProgress(Math.min(receivedBytes / totalBytes, 1));
  };
  globalThis.fetch = async (resource, options) => {
    try {
      const response = checkStatus(await nativeFetch(resource, options));
      const { body } = response.clone();
      body
        ?.pipeTo(new WritableStream({ write }))
        .catch((error) => listener.onFailure("download", error));
      return response;
    } catch (error) {
      listener.onFailure("download", error);
      throw error;
    }
  };
}

/** @param {LoadListener} listener */
function monitorInstantiation(listener) {
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = async (source, imports) => {
    try {
      const response = await source;
      // Browsers cache the compiled code only for a streamed response.
      return response.headers.get("Content-Type") === "application/wasm"
        ? await instantiateStreaming(response, imports)
        : await WebAssembly.instantiate(await response.arrayBuffer(), imports);
    } catch (error) {
      listener.onFailure("startup", error);
      throw error;
    }
  };
}
