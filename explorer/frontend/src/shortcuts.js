// Keyboard shortcuts. A button lists its keys in `data-keys`.

/**
 * Runs the shortcut for `event` among the elements of `root`, and returns whether there was one.
 * @param {HTMLElement} root
 * @param {KeyboardEvent} event
 */
export function runShortcut(root, event) {
  if (event.key === "Escape" && closeDisclosures(root)) return true;
  if (event.ctrlKey || event.altKey || event.metaKey || isHandledByTarget(event)) return false;
  /** @type {NodeListOf<HTMLElement>} */
  const buttons = root.querySelectorAll(`[data-keys~="${CSS.escape(event.key)}"]:enabled`);
  const visibleButton = [...buttons].findLast((button) => button.offsetParent);
  visibleButton?.click();
  return visibleButton !== undefined;
}

/**
 * Returns whether the focused element has its own use for the key.
 * @param {KeyboardEvent} event
 */
function isHandledByTarget({ key, target }) {
  if (!(target instanceof Element)) return false;
  if (key === "Enter") return !target.matches("input[data-field]");
  return target.matches("input, textarea, select") && !/^(Page|Escape)/.test(key);
}

/**
 * Closes open disclosures and menus, and returns whether there were any.
 * @param {HTMLElement} root
 */
function closeDisclosures(root) {
  const disclosures = root.querySelectorAll("details:is(.rv-disclosure, .rv-menu)[open]");
  for (const details of disclosures) {
    if (details.contains(document.activeElement)) details.querySelector("summary")?.focus();
    details.removeAttribute("open");
  }
  return disclosures.length > 0;
}
