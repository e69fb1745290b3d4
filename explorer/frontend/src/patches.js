// Applies the patches that explorer/session/patches.py computes, and documents.

/** @typedef {unknown[] | { [key: string]: Patch }} Patch */

/**
 * Returns `base` with `patch` applied. `base` is not modified, and unchanged parts are shared.
 * @param {unknown} base
 * @param {Patch} patch
 * @returns {unknown}
 */
export function applyPatch(base, patch) {
  if (Array.isArray(patch)) {
    if (patch.length === 1) return patch[0];
    const [prefixLength, suffixLength, middle] = /** @type {[number, number, string]} */ (patch);
    const text = /** @type {string} */ (base);
    return text.slice(0, prefixLength) + middle + text.slice(text.length - suffixLength);
  }
  if (Array.isArray(base))
    return base.map((item, index) => (index in patch ? applyPatch(item, patch[index]) : item));
  // A map, because a field may have any name, including __proto__.
  const entries = new Map(Object.entries(/** @type {object} */ (base)));
  for (const [key, entryPatch] of Object.entries(patch)) {
    if (Array.isArray(entryPatch) && entryPatch.length === 0) entries.delete(key);
    else entries.set(key, applyPatch(entries.get(key), entryPatch));
  }
  return Object.fromEntries(entries);
}
