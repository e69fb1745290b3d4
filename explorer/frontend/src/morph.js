// Updates DOM in place to match new markup, so that focus, caret and open sections survive.

/**
 * Makes the children of `target` match those of `source`, which it may take nodes from.
 * An element with an id is matched by it, and any other node by its position and its name.
 * @param {Node} target
 * @param {Node} source
 * @param {(target: Element, source: Element) => void} update Called for each matched element.
 */
export function morphChildren(target, source, update) {
  /** @type {ChildNode | null} */
  let cursor = target.firstChild;
  const removeUntil = (/** @type {ChildNode | null} */ end) => {
    while (cursor && cursor !== end) {
      const stale = cursor;
      cursor = cursor.nextSibling;
      stale.remove();
    }
  };
  for (const node of [...source.childNodes]) {
    const match = findMatch(cursor, node);
    if (!match) {
      target.insertBefore(node, cursor);
      continue;
    }
    removeUntil(match);
    cursor = match.nextSibling;
    if (match instanceof Element && node instanceof Element) update(match, node);
    else if (match.nodeValue !== node.nodeValue) match.nodeValue = node.nodeValue;
  }
  removeUntil(null);
}

/**
 * Gives `target` the attributes of `source`, apart from `open`, which belongs to the user.
 * @param {Element} target
 * @param {Element} source
 */
export function morphAttributes(target, source) {
  for (const name of target.getAttributeNames()) {
    if (name !== "open" && !source.hasAttribute(name)) target.removeAttribute(name);
  }
  for (const { name, value } of source.attributes) {
    if (target.getAttribute(name) !== value) target.setAttribute(name, value);
  }
}

/**
 * Returns the node, from `cursor` on, that can become `node`, or null.
 * @param {ChildNode | null} cursor
 * @param {ChildNode} node
 */
function findMatch(cursor, node) {
  const id = getId(node);
  let candidate = cursor;
  while (id && candidate && getId(candidate) !== id) candidate = candidate.nextSibling;
  return candidate?.nodeName === node.nodeName && getId(candidate) === id ? candidate : null;
}

/** @param {Node} node */
function getId(node) {
  return node instanceof Element ? node.id : "";
}
