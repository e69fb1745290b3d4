// Reads and writes the value of a field: an element with `data-input` and `data-value`.

/** @param {Element} field */
export function getInput(field) {
  return /** @type {HTMLInputElement | null} */ (field.querySelector("input, select"));
}

/**
 * Returns the value to send for `field`. It is null for a number that the browser cannot parse.
 * @param {Element} field
 */
export function readValue(field) {
  const input = getInput(field);
  if (!input) {
    const chips = field.querySelectorAll('[aria-pressed="true"]');
    return [...chips].map((chip) => chip.getAttribute("value"));
  }
  if (input.type === "checkbox") return input.checked;
  if (input.type === "range") return getStop(input)[0];
  return input.validity.badInput ? null : input.value;
}

/**
 * Returns whether the input of `field` shows something other than its `data-value`.
 * @param {HTMLElement} field
 */
function isModified(field) {
  const input = getInput(field);
  if (!input) return false;
  const shown = input.type === "checkbox" ? input.checked : input.value;
  return shown !== JSON.parse(field.dataset.value ?? "") || input.validity.badInput;
}

/**
 * Makes `field` show its `data-value`.
 * @param {HTMLElement} field
 */
export function resetValue(field) {
  const value = JSON.parse(field.dataset.value ?? "");
  const input = getInput(field);
  for (const chip of field.querySelectorAll("[aria-pressed]")) {
    chip.ariaPressed = String(value.includes(chip.getAttribute("value")));
  }
  // Assigning an unchanged value could move the caret.
  if (!input || !isModified(field)) return;
  if (input.type === "checkbox") input.checked = value;
  else input.value = value;
  updateReadout(input);
}

/**
 * Shows the value at the position of `input`, if it is a slider.
 * @param {HTMLInputElement} input
 */
export function updateReadout(input) {
  if (input.type !== "range") return;
  const [, text] = getStop(input);
  input.ariaValueText = text;
  input.previousElementSibling?.replaceChildren(text);
  const fraction = input.valueAsNumber / Number(input.max);
  input.parentElement?.style.setProperty("--rv-fraction", String(fraction));
}

/**
 * Returns the name and the content of `file`. One byte over `maxBytes` is enough to be rejected.
 * @param {File} file
 * @param {number} maxBytes
 * @returns {Promise<{ name: string, base64: string }>}
 */
export function readFile(file, maxBytes) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    // An unreadable file is sent as an empty one, which is rejected with a message.
    reader.onloadend = () =>
      resolve({ name: file.name, base64: String(reader.result).split(",")[1] ?? "" });
    reader.readAsDataURL(file.slice(0, maxBytes + 1));
  });
}

/**
 * @param {HTMLInputElement} slider
 * @returns {[number, string]} The value and its text.
 */
function getStop(slider) {
  return JSON.parse(slider.dataset.stops ?? "")[slider.valueAsNumber];
}
