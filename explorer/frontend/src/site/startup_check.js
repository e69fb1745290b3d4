// Starts the site, or says why it cannot start. index.html embeds this as a classic script, since
// modules do not load from file://. It avoids recent syntax, so that old browsers can parse it.

{
  const statusBar = /** @type {HTMLElement} */ (document.getElementById("rv-shell-status"));
  const mainUrl = /** @type {HTMLElement} */ (document.currentScript).dataset.main;

  /** @param {string} message */
  const showFailure = (message) => {
    statusBar.hidden = false;
    statusBar.dataset.state = "failed";
    statusBar.dataset.centred = "";
    statusBar.children[0].textContent = message;
    statusBar.children[1].setAttribute("hidden", "");
  };

  const isSupported =
    typeof WebAssembly === "object" &&
    typeof Worker === "function" &&
    CSS.supports("color", "light-dark(red, red)");

  if (location.protocol === "file:") {
    showFailure(
      "This page was opened as a file, and browsers do not let a file load Python. " +
        "Publish its folder on a web host, or run “python -m http.server” in that folder " +
        "and open http://localhost:8000.",
    );
  } else if (!isSupported) {
    showFailure(
      "This browser cannot run Reverie. It needs a recent Chrome, Edge, Firefox or Safari, " +
        "with WebAssembly turned on.",
    );
  } else {
    const script = Object.assign(document.createElement("script"), {
      type: "module",
      src: mainUrl,
    });
    script.onerror = () =>
      showFailure("Part of this site did not download. Check your connection, and reload.");
    document.body.appendChild(script);
  }
}
