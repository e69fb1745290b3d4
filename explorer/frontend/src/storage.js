// Browser storage. If localStorage is blocked or full, the fallback is history.state, which also
// survives a reload.

/**
 * Returns the value at `key`, or null.
 * @param {string} key
 * @returns {string | null}
 */
export function readStorage(key) {
  try {
    return history.state?.reverieStorage?.[key] ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

/**
 * Sets `key` to `value` if it holds `expected`. Returns false if it holds a third value.
 * @param {import("./types.js").StorageWrite} write
 */
export function compareAndSetStorage({ key, expected, value }) {
  const current = readStorage(key);
  if (current !== expected) return current === value;
  const { [key]: previous, ...fallback } = history.state?.reverieStorage ?? {};
  try {
    localStorage.setItem(key, value);
    if (previous === undefined) return true;
  } catch {
    fallback[key] = value;
  }
  try {
    history.replaceState({ ...history.state, reverieStorage: fallback }, "");
  } catch {
    // replaceState is rate-limited. The server repeats the write in its next response.
  }
  return true;
}
