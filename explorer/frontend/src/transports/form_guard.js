// Stops a double click or a second Enter from submitting a Streamlit form twice. The server cannot
// detect every repeat, because a form may show its new button before its text has been cleared.

const FORM_SELECTOR = "[data-testid=stForm]";

/** Discards a form's repeated submission until the user types in or returns to an input. */
export function blockRepeatedSubmissions() {
  let hasSubmitted = false;
  /**
   * @param {Event} event
   * @param {string} selector Matches the elements of a form on which `event` submits it.
   * @param {boolean} mayBeRepeat
   */
  const handleSubmission = (event, selector, mayBeRepeat) => {
    const { target } = event;
    if (!(target instanceof Element && target.closest(`${FORM_SELECTOR} ${selector}`))) return;
    if (hasSubmitted && mayBeRepeat) {
      event.preventDefault();
      event.stopPropagation();
    }
    hasSubmitted = true;
  };
  const options = { capture: true };
  for (const type of ["input", "focusin"]) {
    window.addEventListener(
      type,
      ({ target }) => {
        hasSubmitted &&= !(target instanceof HTMLInputElement);
      },
      options,
    );
  }
  window.addEventListener(
    "keydown",
    (event) =>
      event.key === "Enter" && !event.isComposing && handleSubmission(event, "input", true),
    options,
  );
  window.addEventListener(
    "click",
    (event) => handleSubmission(event, "[data-testid=stFormSubmitButton]", event.detail > 1),
    options,
  );
}
