"""The site's index.html, which holds its configuration and its prerendered first screen."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from markupsafe import Markup

from explorer.frontend.assets import SOURCE_DIRECTORY, read_image
from explorer.hosts.shell import render_shell_body
from explorer.hosts.site.host import SiteHost
from explorer.runtime.config import ServerConfig
from explorer.ui.html import render_content_security_policy, render_tag
from reverie import ReverieError

# Allows no request to another origin. Pyodide and plotly.js compile code at run time.
_CONTENT_SECURITY_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_NO_SCRIPT_MESSAGE = "Reverie needs JavaScript. Turn it on for this site, and reload the page."
_FRONTEND_DIRECTORY = SOURCE_DIRECTORY.parent


@dataclass(frozen=True, kw_only=True)
class SiteConfig:
    """The files of a built site. Each path is a URL relative to index.html."""

    stylesheet: str
    source_directory: str
    """The copy of `SOURCE_DIRECTORY`."""
    runtime_directory: str
    """The directory of pyodide.mjs."""
    plotly: str
    packages: Sequence[str]
    """Zip archives to extract into site-packages."""
    download_bytes: int
    """The total size of the runtime, `packages` and `run`, which scales the progress bar."""
    run: str | None = None
    """The `.reverie` file of `server_config.initial_run`."""
    server_config: ServerConfig = field(default_factory=ServerConfig)
    """The opening run, and the teacher's lessons."""


def render_index_page(config: SiteConfig) -> str:
    """Return index.html for `config`.

    Raises:
        ReverieError: If the opening run is too long for a tab, or cannot be shown.
    """
    source_directory = config.source_directory.rstrip("/")
    manifest = {
        "runtime_directory": config.runtime_directory.rstrip("/"),
        "plotly": config.plotly,
        "packages": list(config.packages),
        "download_bytes": config.download_bytes,
        "run": config.run,
        "lessons": dict(config.server_config.lessons),
    }
    status_styles = (_FRONTEND_DIRECTORY / "styles/shell_status.css").read_text(encoding="utf-8")
    startup_check = (SOURCE_DIRECTORY / "site/startup_check.js").read_text(encoding="utf-8")
    head = render_tag(
        "head",
        Markup('<meta charset="utf-8">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        render_content_security_policy(_CONTENT_SECURITY_POLICY),
        render_tag("title", "Reverie"),
        _render_link("icon", f"data:image/svg+xml,{quote(read_image('icon'))}"),
        _render_link("stylesheet", config.stylesheet),
        [_render_link("modulepreload", f"{source_directory}/{path}") for path in _list_modules()],
        render_tag("style", Markup(status_styles)),
    )
    body = render_tag(
        "body",
        render_shell_body(),
        render_tag("noscript", render_tag("p", _NO_SCRIPT_MESSAGE, id="rv-site-no-script")),
        _render_json("rv-site-manifest", json.dumps(manifest)),
        _render_json("rv-site-light", _prerender_replies(config.server_config, dark=False)),
        _render_json("rv-site-dark", _prerender_replies(config.server_config, dark=True)),
        render_tag("script", Markup(startup_check), data_main=f"{source_directory}/site/main.js"),
    )
    return f"<!doctype html>{render_tag('html', head, body, lang='en')}"


def _prerender_replies(config: ServerConfig, *, dark: bool) -> str:
    """Return two replies in a JSON array: the first screen, and its changes for empty storage."""
    host = SiteHost(config, dark=dark)
    reply = json.loads(host.handle_message('{"type": "refresh"}'))
    if "error" in reply:
        raise ReverieError(f"The opening run cannot be shown. {reply['error']}")
    storage_request = host.session.render_response().storage
    request = vars(host.session.request) | {
        "state_update_id": host.session.state_update.id,
        "base_id": reply["player"]["id"],
        "storage": dict.fromkeys(storage_request["keys"] if storage_request else ()),
    }
    first_visit_reply = host.handle_message(json.dumps({"type": "request", "request": request}))
    return json.dumps([reply, json.loads(first_visit_reply)], separators=(",", ":"))


def _list_modules() -> list[str]:
    """Return the modules to preload, which saves a round trip for each level of imports."""
    patterns = ("*.js", "shell/*.js", "site/*.js")
    paths = [path for pattern in patterns for path in SOURCE_DIRECTORY.glob(pattern)]
    names = {path.relative_to(SOURCE_DIRECTORY).as_posix() for path in paths}
    return sorted(
        names - {"types.js", "site/types.js", "site/startup_check.js"} | {"transports/worker.js"}
    )


def _render_link(relation: str, url: str) -> Markup:
    return Markup('<link rel="{}" href="{}">').format(relation, url)


def _render_json(element_id: str, text: str) -> Markup:
    # In JSON, "<" occurs only in strings. Escaped, it cannot end the element.
    content = Markup(text.replace("<", r"\u003c"))
    return render_tag("script", content, id=element_id, type="application/json")
