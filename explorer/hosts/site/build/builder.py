"""Assembles the site's files. Apart from index.html, each URL changes with its content."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from explorer.frontend.assets import SOURCE_DIRECTORY, build_styles, find_plotly_directory
from explorer.hosts.shell.fonts import read_fonts, render_font_face
from explorer.hosts.site.build.archives import pack_project, pack_standard_library, pack_wheels
from explorer.hosts.site.build.dependencies import RUNTIME_FILE_NAMES, Dependencies
from explorer.hosts.site.build.licenses import render_licenses
from explorer.hosts.site.build.plugin_archive import pack_plugins
from explorer.hosts.site.host import MAX_SITE_TOKENS
from explorer.hosts.site.index_page import SiteConfig, render_index_page
from explorer.runtime.config import ServerConfig
from reverie import ReverieError
from reverie.core.plugins import PluginFile
from reverie.data import Run

MAX_SITE_BYTES = 30_000_000
_DIGEST_LENGTH = 12
_STANDARD_LIBRARY = "python_stdlib.zip"


@dataclass
class _FileSet:
    """Collects files under names that contain a hash of their content."""

    files: dict[str, bytes] = field(default_factory=dict)

    def add_file(self, name: str, content: bytes) -> str:
        """Add `content`, and return its path: `name` with a hash before the first dot."""
        stem, _, suffixes = name.partition(".")
        path = f"{stem}-{_compute_digest({name: content})}.{suffixes}"
        self.files[path] = content
        return path

    def add_directory(self, name: str, files: Mapping[str, bytes]) -> str:
        """Add `files`, which refer to each other by name, and return their directory's path."""
        directory = f"{name}-{_compute_digest(files)}"
        self.files |= {f"{directory}/{path}": content for path, content in files.items()}
        return directory


def check_run_size(run: Run) -> None:
    """Raise ReverieError if `run` is too large for a browser tab. It trains no model."""
    # Held-out facts count too: the tab holds them, and one click teaches them.
    token_count = max(run.steps, sum(map(len, run.fact_set.facts + run.fact_set.tests)))
    if token_count > MAX_SITE_TOKENS:
        raise ReverieError(
            f"A browser tab holds at most {MAX_SITE_TOKENS:,} tokens over all epochs, but this run "
            f"has {token_count:,}. Use fewer facts or epochs, or the installed app."
        )


def build_site_files(
    config: ServerConfig, dependencies: Dependencies, plugin_files: Sequence[PluginFile] = ()
) -> dict[str, bytes]:
    """Return the content of each file of the site, by its path relative to index.html.

    Args:
        config: The opening run, which must pass `check_run_size`, and the teacher's lessons.
        dependencies: The runtime and the wheels to bundle.
        plugin_files: The plug-ins that each tab loads, in order.

    Raises:
        ReverieError: If the opening run cannot be shown, a plug-in imports a module that is not
            bundled, or the site exceeds `MAX_SITE_BYTES`.
    """
    site = _FileSet()
    run = (
        site.add_file("run.reverie", config.initial_run.to_bytes()) if config.initial_run else None
    )
    runtime_directory = site.add_directory("runtime", _read_runtime(dependencies))
    # Two archives, so that a new release of Reverie does not make browsers download NumPy again.
    archives = {"libraries": pack_wheels(dependencies.wheels), "reverie": pack_project()}
    if plugin_files:
        archives["plugins"] = pack_plugins(plugin_files, archives.values())
    packages = [site.add_file(f"packages/{name}.zip", data) for name, data in archives.items()]
    # The progress bar counts what the worker fetches, and not the modules that it imports.
    download_bytes = sum(
        len(data) for path, data in site.files.items() if not path.endswith(".mjs")
    )
    font_faces = [
        render_font_face(family, site.add_file("fonts/font.woff2", content))
        for family, content in read_fonts().items()
    ]
    styles = "\n".join([*font_faces, build_styles("controls", "shell")])
    plotly_script = (find_plotly_directory() / "plotly.min.js").read_bytes()
    site_config = SiteConfig(
        stylesheet=site.add_file("site.css", styles.encode()),
        source_directory=site.add_directory("src", _read_scripts()),
        runtime_directory=runtime_directory,
        plotly=site.add_file("plotly.min.js", plotly_script),
        packages=packages,
        download_bytes=download_bytes,
        run=run,
        server_config=config,
    )
    files = site.files | {
        "index.html": render_index_page(site_config).encode(),
        "licenses.txt": render_licenses(dependencies.wheels).encode("utf-8-sig"),
        # Stops GitHub Pages from processing the files with Jekyll.
        ".nojekyll": b"",
    }
    byte_count = sum(map(len, files.values()))
    if byte_count > MAX_SITE_BYTES:
        raise ReverieError(
            f"The site would be {byte_count / 10**6:.1f} MB; the maximum is "
            f"{MAX_SITE_BYTES // 10**6} MB. Use a smaller run, or fewer lessons."
        )
    return files


def _read_runtime(dependencies: Dependencies) -> dict[str, bytes]:
    directory = dependencies.runtime_directory
    files = {name: (directory / name).read_bytes() for name in RUNTIME_FILE_NAMES}
    return files | {_STANDARD_LIBRARY: pack_standard_library(directory / _STANDARD_LIBRARY)}


def _read_scripts() -> dict[str, bytes]:
    paths = SOURCE_DIRECTORY.rglob("*.js")
    return {path.relative_to(SOURCE_DIRECTORY).as_posix(): path.read_bytes() for path in paths}


def _compute_digest(files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for path, content in sorted(files.items()):
        digest.update(path.encode() + hashlib.sha256(content).digest())
    return digest.hexdigest()[:_DIGEST_LENGTH]
