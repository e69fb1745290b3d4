// The web worker. It loads Pyodide, and passes messages to `SiteHost` one at a time. The first
// message is a `StartOptions`, and each later one is a `HostMessage`.

/** @import { HostMessage } from "../shell/transport.js" */
/** @import { FailureCause, StartOptions, WorkerEvent } from "./types.js" */
import { DocumentStore, STORE_DIRECTORY } from "./document_store.js";
import { loadRuntime } from "./runtime_loader.js";

const STORE_QUOTA_MB = 100;
const START_SCRIPT = `
from explorer.hosts.site.host import create_host
from explorer.hosts.site.plugins import load_bundled_plugins
load_bundled_plugins()
create_host(options_json, run_file.to_bytes() if run_file else None).handle_message
`;

/** @typedef {{ handleMessage: (text: string) => string, store: DocumentStore }} Host */

/** @param {WorkerEvent} event */
function postEvent(event) {
  postMessage(event);
}

/**
 * @param {FailureCause} cause
 * @param {unknown} error
 */
function reportFailure(cause, error) {
  console.error(error);
  postEvent({ type: "failure", cause });
}

/**
 * @param {StartOptions} options
 * @returns {Promise<Host>}
 */
async function startHost({ manifest, link, dark }) {
  const env = { REVERIE_STORE: STORE_DIRECTORY, REVERIE_STORE_MB: String(STORE_QUOTA_MB) };
  const { pyodide, runFile } = await loadRuntime(manifest, link, env, {
    onProgress: (fraction) => postEvent({ type: "progress", fraction }),
    onFailure: reportFailure,
  });
  const store = new DocumentStore(pyodide.FS);
  await store.load();
  pyodide.globals.set("options_json", JSON.stringify({ lessons: manifest.lessons, link, dark }));
  pyodide.globals.set("run_file", runFile);
  return { handleMessage: pyodide.runPython(START_SCRIPT), store };
}

/**
 * @param {Host} host
 * @param {HostMessage} message
 */
async function answerMessage({ handleMessage, store }, message) {
  // The message may have a link to a document that another tab has stored.
  if (message.type !== "request") await store.load();
  const text = handleMessage(JSON.stringify(message));
  // Before the reply, so that the address never refers to a document that is not stored.
  postEvent({ type: "reply", text, isStored: await store.save() });
}

/** @type {Promise<Host | undefined> | undefined} Settles when every message has been answered. */
let idleHost;

addEventListener("message", ({ data }) => {
  const handleFailure = (/** @type {FailureCause} */ cause) => (/** @type {unknown} */ error) => {
    reportFailure(cause, error);
    return undefined;
  };
  idleHost = idleHost
    ? idleHost
        .then((host) => host && answerMessage(host, data).then(() => host))
        .catch(handleFailure("crash"))
    : startHost(data).catch(handleFailure("startup"));
});
