"""Downloads the pinned runtime and wheels with the user's npm and pip, and caches them."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import platformdirs

from explorer.hosts.site.build import pins
from explorer.hosts.site.build.pins import Distribution
from reverie import ReverieError
from reverie.data.serialization.atomic_write import write_atomically

RUNTIME_FILE_NAMES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_DOWNLOAD_TIMEOUT_SECONDS = 900
_MAX_QUOTED_LINES = 6


class Dependencies(NamedTuple):
    """The verified files in the cache."""

    runtime_directory: Path
    """Holds `RUNTIME_FILE_NAMES`, unmodified."""
    wheels: tuple[Path, ...]


def fetch_dependencies(
    cache_directory: Path | None = None, report_progress: Callable[[str], None] = lambda _: None
) -> Dependencies:
    """Return the runtime and the wheels, downloading each file that is missing or corrupt.

    Args:
        cache_directory: Where the files are kept. The default is in the user's cache directory.
        report_progress: Receives a message before each download.

    Raises:
        ReverieError: If npm or pip is missing or fails, a download has the wrong hash, or
            `cache_directory` cannot be written.
    """
    directory = cache_directory or platformdirs.user_cache_path("reverie-explorer", False) / "site"
    directory = directory.absolute()
    try:
        directory.mkdir(parents=True, exist_ok=True)
        # Every command is built first, so that a missing tool is reported before any download.
        commands = {
            distribution: _build_download_command(distribution)
            for distribution in (pins.RUNTIME, *pins.WHEELS)
            if _compute_sha256(directory / distribution.file_name) != distribution.sha256
        }
        for distribution, command in commands.items():
            report_progress(f"Downloading {distribution.name} {distribution.version}")
            _download(distribution, command, directory)
        runtime_directory = _extract_runtime(directory / pins.RUNTIME.file_name)
    except OSError as error:
        raise ReverieError(
            f"Cannot download into the cache directory {directory}: {error.strerror}."
        ) from None
    wheels = tuple(directory / wheel.file_name for wheel in pins.WHEELS)
    return Dependencies(runtime_directory, wheels)


def _compute_sha256(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _build_download_command(distribution: Distribution) -> list[str]:
    """Return a command that writes the file of `distribution` to its working directory."""
    if distribution == pins.RUNTIME:
        npm = shutil.which("npm")
        if npm is None:
            raise ReverieError(
                "The first build downloads Pyodide with npm, which is not on the PATH. Install "
                "Node.js, which includes npm, and run this command again."
            )
        return [npm, "pack", "--ignore-scripts", f"{distribution.name}@{distribution.version}"]
    if find_spec("pip") is None:
        raise ReverieError(
            "The first build downloads wheels with pip, which this Python environment lacks. "
            f"Install it with: {sys.executable} -m ensurepip"
        )
    return [
        *(sys.executable, "-m", "pip", "download", "--quiet", "--no-input", "--dest=."),
        *("--disable-pip-version-check", "--no-deps", "--only-binary=:all:"),
        f"--platform={distribution.platform}",
        f"--python-version={pins.PYTHON_VERSION}",
        f"{distribution.name}=={distribution.version}",
    ]


def _download(distribution: Distribution, command: Sequence[str], cache_directory: Path) -> None:
    """Run `command`, and move its file to `cache_directory` if it has the pinned hash."""
    tool = "npm" if distribution == pins.RUNTIME else "pip"
    failure = f"{tool} could not download {distribution.name} {distribution.version}"
    with TemporaryDirectory(dir=cache_directory) as download_directory:
        try:
            result = subprocess.run(
                command,
                cwd=download_directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_DOWNLOAD_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ReverieError(f"{failure} within {_DOWNLOAD_TIMEOUT_SECONDS} seconds.") from None
        if result.returncode:
            output = "\n".join(result.stderr.strip().splitlines()[-_MAX_QUOTED_LINES:])
            raise ReverieError(
                f"{failure}. Check the network connection, and the registry and proxy that {tool} "
                f"is configured with. Its output ended with:\n{output}"
            )
        path = Path(download_directory) / distribution.file_name
        sha256 = _compute_sha256(path)
        if sha256 is None:
            raise ReverieError(f"{failure}: it wrote no file named {distribution.file_name}.")
        if sha256 != distribution.sha256:
            raise ReverieError(
                f"{distribution.file_name} from {tool} has the SHA-256 hash {sha256}, but "
                f"{distribution.sha256} is expected. The file was discarded."
            )
        path.replace(cache_directory / distribution.file_name)


def _extract_runtime(archive_path: Path) -> Path:
    """Return a directory whose `RUNTIME_FILE_NAMES` equal those in `archive_path`."""
    directory = archive_path.with_suffix("")
    directory.mkdir(exist_ok=True)
    with tarfile.open(archive_path) as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            if name in RUNTIME_FILE_NAMES and (file := archive.extractfile(member)):
                path, content = directory / name, file.read()
                if not path.is_file() or path.read_bytes() != content:
                    write_atomically(path, content)
    return directory
