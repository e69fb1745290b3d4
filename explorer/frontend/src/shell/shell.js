// Paints the shell's regions, and forwards the input of their controls.

import { morphAttributes, morphChildren } from "../morph.js";
import { getInput, readFile, readValue, resetValue, updateReadout } from "./fields.js";

const FIELD_SELECTOR = "[data-shell-region] [data-value]";

/** @typedef {(key: string, value: unknown) => unknown} SendInput */

class ShellView {
  #root;
  #sendInput;
  /** @type {WeakSet<Element>} The fields with an edit that has not been sent. */
  #editedFields = new WeakSet();
  /** @type {WeakMap<Element, number>} How many inputs of each field have had no reply. */
  #pendingCounts = new WeakMap();
  /** @type {WeakMap<Element, Element>} The markup that arrived while a field was in use. */
  #deferredMarkup = new WeakMap();

  /**
   * @param {HTMLElement} root
   * @param {SendInput} sendInput
   */
  constructor(root, sendInput) {
    this.#root = root;
    this.#sendInput = sendInput;
    root.addEventListener("click", (event) => this.#handleClick(event));
    root.addEventListener("input", (event) => this.#handleEdit(findField(event)));
    root.addEventListener("change", (event) => this.#commit(findField(event)));
    root.addEventListener("focusout", (event) => this.#commit(findField(event)));
    root.addEventListener("keydown", (event) => this.#handleKey(event));
    root.addEventListener("submit", (event) => this.#handleSubmit(event));
    // This event does not bubble.
    root.addEventListener("close", (event) => this.#handleClose(event), { capture: true });
  }

  /** @param {Record<string, string>} regions The markup of any of the regions, by name. */
  paint(regions) {
    for (const [name, markup] of Object.entries(regions)) {
      const region = this.#root.querySelector(`[data-shell-region="${name}"]`);
      if (!region) continue;
      const template = Object.assign(document.createElement("template"), { innerHTML: markup });
      const previousDialog = region.querySelector("dialog");
      // Closing a dialog returns the focus to its button, and removing it would not.
      if (previousDialog?.id !== template.content.querySelector("dialog")?.id) {
        previousDialog?.close();
      }
      morphChildren(region, template.content, this.#update);
      // Only a new dialog is opened, so a late reply cannot reopen one that the user has closed.
      const dialog = region.querySelector("dialog");
      if (dialog !== previousDialog) dialog?.showModal();
    }
  }

  /** @type {(target: Element, source: Element) => void} */
  #update = (target, source) => {
    if (this.#isInUse(target)) {
      this.#deferredMarkup.set(target, source);
      return;
    }
    morphAttributes(target, source);
    morphChildren(target, source, this.#update);
    if (target instanceof HTMLElement && "value" in target.dataset) resetValue(target);
  };

  /** @param {Element} field */
  #isInUse(field) {
    return this.#editedFields.has(field) || Boolean(this.#pendingCounts.get(field));
  }

  /** @param {HTMLElement | null} field */
  #handleEdit(field) {
    const input = field && getInput(field);
    if (!input) return;
    this.#editedFields.add(field);
    updateReadout(input);
  }

  /**
   * Sends the edit of `field`, if it has one and is not a form.
   * @param {HTMLElement | null} field
   */
  #commit(field) {
    if (!field || field.querySelector("form") || !this.#editedFields.has(field)) return;
    const input = getInput(field);
    const file = input?.files?.[0];
    if (file) this.#send(field, readFile(file, Number(input.dataset.maxBytes)));
    else if (input?.type === "file") this.#editedFields.delete(field);
    else this.#send(field, readValue(field));
  }

  /**
   * Sends `value`. Until every reply has been painted, `field` keeps what the user entered.
   * @param {HTMLElement} field
   * @param {unknown} value A value, or a promise of one.
   */
  async #send(field, value) {
    const addPending = (/** @type {number} */ change) =>
      this.#pendingCounts.set(field, (this.#pendingCounts.get(field) ?? 0) + change);
    this.#editedFields.delete(field);
    addPending(1);
    try {
      await this.#sendInput(
        field.dataset.input ?? "",
        value instanceof Promise ? await value : value,
      );
    } finally {
      addPending(-1);
      if (!this.#isInUse(field)) {
        const markup = this.#deferredMarkup.get(field);
        this.#deferredMarkup.delete(field);
        if (markup) this.#update(field, markup);
        else resetValue(field);
      }
    }
  }

  /** @param {MouseEvent} event */
  #handleClick(event) {
    const target = /** @type {Element} */ (event.target);
    const button = /** @type {HTMLElement | null} */ (
      target.closest("[data-shell-region] :is(a, button)")
    );
    if (!button) return;
    const field = findField(event);
    const key = button.dataset.input;
    if (field && button.ariaPressed) {
      button.ariaPressed = String(button.ariaPressed !== "true");
      this.#send(field, readValue(field));
    } else if ("copy" in button.dataset) {
      copyCode(button);
    } else if (key) {
      if (button.matches("a")) {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        /** @type {HTMLElement | null} */ (button.closest(":popover-open"))?.hidePopover();
      }
      this.#sendInput(key, button.ariaHasPopup ? location.href : null);
    }
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (event.key === "Enter" && !event.isComposing) this.#commit(findField(event));
  }

  /** @param {SubmitEvent} event */
  #handleSubmit(event) {
    const field = findField(event);
    const input = field && getInput(field);
    if (!input) return;
    event.preventDefault();
    // The box is emptied at once, so a double click or a second Enter has nothing to send.
    const text = input.value;
    if (!text.trim()) return;
    input.value = "";
    this.#send(field, text);
  }

  /** @param {Event} event */
  #handleClose({ target }) {
    if (target instanceof HTMLDialogElement) this.#sendInput("close dialog", null);
  }
}

/** @param {Event} event */
function findField({ target }) {
  return /** @type {HTMLElement | null} */ (
    /** @type {Element} */ (target).closest(FIELD_SELECTOR)
  );
}

/**
 * Copies the code before `button`. It is selected too, since plain HTTP has no clipboard API.
 * @param {HTMLElement} button
 */
function copyCode(button) {
  const code = button.previousElementSibling;
  if (!code) return;
  getSelection()?.selectAllChildren(code);
  navigator.clipboard?.writeText(code.textContent).then(
    () => button.replaceChildren("Copied"),
    () => {},
  );
}

/**
 * Connects the elements with `data-shell-region` in `root`.
 * @param {HTMLElement} root
 * @param {SendInput} sendInput Returns a promise that settles once the reply has been painted.
 * @returns {{ paint(regions: Record<string, string>): void }}
 */
export function mountShell(root, sendInput) {
  root.toggleAttribute("data-embedded", /[?&]embed=true(?:[&#]|$)/.test(location.href));
  return new ShellView(root, sendInput);
}
