// Copies the directory of Python's `ContentStore` to IndexedDB, so that a run that is too large for
// a link survives a reload. Emscripten's IDBFS would delete the documents that other tabs added.

const DATABASE_NAME = "reverie";
const STORE_NAME = "documents";
export const STORE_DIRECTORY = "/store";

/**
 * The part of Emscripten's file system API that this module calls.
 * @typedef {object} FileSystem
 * @property {(path: string) => void} mkdir
 * @property {(path: string) => string[]} readdir
 * @property {(path: string) => Uint8Array} readFile
 * @property {(path: string, content: Uint8Array) => void} writeFile
 */

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Returns the database, or null if the browser blocks storage. */
async function openDatabase() {
  try {
    const request = indexedDB.open(DATABASE_NAME);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME);
    return await awaitRequest(request);
  } catch {
    return null;
  }
}

export class DocumentStore {
  #fileSystem;
  #database = openDatabase();
  /** The keys that have been copied in either direction, and the entries that are not files. */
  #knownKeys = new Set([".", ".."]);

  /** @param {FileSystem} fileSystem */
  constructor(fileSystem) {
    this.#fileSystem = fileSystem;
    fileSystem.mkdir(STORE_DIRECTORY);
  }

  /** Copies new documents from the database to the directory. */
  async load() {
    try {
      const store = (await this.#database)?.transaction(STORE_NAME).objectStore(STORE_NAME);
      if (!store) return;
      for (const key of /** @type {string[]} */ (await awaitRequest(store.getAllKeys()))) {
        if (this.#knownKeys.has(key)) continue;
        this.#fileSystem.writeFile(`${STORE_DIRECTORY}/${key}`, await awaitRequest(store.get(key)));
        this.#knownKeys.add(key);
      }
    } catch (error) {
      // Python reports a link whose document is missing.
      console.error(error);
    }
  }

  /** Copies new documents from the directory to the database. Returns false if that fails. */
  async save() {
    const keys = this.#fileSystem
      .readdir(STORE_DIRECTORY)
      .filter((key) => !this.#knownKeys.has(key));
    if (keys.length === 0) return true;
    for (const key of keys) this.#knownKeys.add(key);
    try {
      const transaction = (await this.#database)?.transaction(STORE_NAME, "readwrite");
      if (!transaction) return false;
      for (const key of keys) {
        const content = this.#fileSystem.readFile(`${STORE_DIRECTORY}/${key}`);
        transaction.objectStore(STORE_NAME).put(content, key);
      }
      return await new Promise((resolve) => {
        transaction.oncomplete = () => resolve(true);
        transaction.onabort = () => resolve(false);
      });
    } catch {
      return false;
    }
  }
}
