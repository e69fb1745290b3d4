"""Drives an installed Firefox over WebDriver BiDi. Playwright can drive only its own build."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from explorer.hosts.live.server_process import find_free_port, wait_until_listening

ENTER_KEY = "\ue007"
_TIMEOUT_SECONDS = 120


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class FirefoxTab:
    """One tab. Elements are named by CSS selectors, and input is real mouse and key events."""

    def __init__(self, connection):
        self._connection = connection
        self._command_ids = count()
        self.errors = []
        """The text of each uncaught JavaScript error."""
        self._send_command("session.new", capabilities={})
        self._send_command("session.subscribe", events=["log.entryAdded"])
        self._context = self._send_command("browsingContext.create", type="tab")["context"]
        viewport = {"width": 1366, "height": 768}
        self._send_command("browsingContext.setViewport", context=self._context, viewport=viewport)

    def open_url(self, url):
        self._send_command(
            "browsingContext.navigate", context=self._context, url=url, wait="complete"
        )

    def reload_page(self):
        self._send_command("browsingContext.reload", context=self._context, wait="complete")

    def evaluate(self, expression):
        """Return the value of `expression` as a BiDi remote value."""
        target = {"context": self._context}
        reply = self._send_command(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]

    def wait_until(self, expression):
        """Return the value of `expression` once it is truthy, polling on each animation frame."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        poll = f"new Promise(requestAnimationFrame).then(() => ({expression}) || null)"
        while (result := self.evaluate(poll))["type"] == "null":
            if time.monotonic() > deadline:
                page_text = self.evaluate("document.body.innerText")["value"]
                raise TimeoutError(f"{expression} is still false. The page shows:\n{page_text}")
        return result

    def wait_for_element(self, selector, text=""):
        """Return the first element that matches `selector` and contains `text`."""
        return self.wait_until(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            f".find(element => element.textContent.includes({json.dumps(text)}))"
        )

    def click_element(self, selector, text=""):
        element = {"sharedId": self.wait_for_element(selector, text)["sharedId"]}
        origin = {"type": "element", "element": element}
        self._perform_actions(
            "pointer",
            [
                {"type": "pointerMove", "x": 0, "y": 0, "origin": origin},
                {"type": "pointerDown", "button": 0},
                {"type": "pointerUp", "button": 0},
            ],
        )

    def replace_text(self, selector, text):
        """Type `text` over the content of the input that matches `selector`."""
        self.click_element(selector)
        self.evaluate("document.activeElement.select()")
        events = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self._perform_actions("key", events)

    def _perform_actions(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self._send_command("input.performActions", context=self._context, actions=sources)

    def _send_command(self, method, **parameters):
        command_id = next(self._command_ids)
        command = {"id": command_id, "method": method, "params": parameters}
        self._connection.send(json.dumps(command))
        while True:
            message = json.loads(self._connection.recv(_TIMEOUT_SECONDS))
            if message.get("id") == command_id:
                assert message["type"] == "success", f"{method} failed: {message}"
                return message["result"]
            if message["type"] == "event" and message["params"]["type"] == "javascript":
                self.errors.append(message["params"]["text"])


@contextmanager
def launch_firefox(profile_directory):
    """Yield a tab of a headless Firefox. Remote control turns its background requests off."""
    port = find_free_port()
    options = ["--headless", "--no-remote", f"--remote-debugging-port={port}"]
    with subprocess.Popen([find_firefox(), *options, "--profile", profile_directory]) as process:
        try:
            assert wait_until_listening(process, port), "Firefox did not start."
            url = f"ws://127.0.0.1:{port}/session"
            with connect(url, proxy=None, open_timeout=_TIMEOUT_SECONDS) as connection:
                yield FirefoxTab(connection)
        finally:
            process.terminate()
