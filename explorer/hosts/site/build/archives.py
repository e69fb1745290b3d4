"""Packs Python modules for the browser: only those that the site can use, as bytecode."""

import importlib.util
import io
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import explorer
import reverie
from explorer.hosts.site.build import pins
from explorer.hosts.site.build.bytecode import compile_modules

# In these patterns, `*` also matches a slash.
_EXCLUDED_FROM_STANDARD_LIBRARY = (
    *("_pyrepl/*", "ctypes/macholib/*", "sqlite3/*", "unittest/*", "wsgiref/*", "xmlrpc/*"),
    *("bdb.py", "doctest.py", "ftplib.py", "imaplib.py", "mailbox.py", "optparse.py", "pdb.py"),
    *("pickletools.py", "plistlib.py", "pydoc.py", "poplib.py", "smtplib.py"),
)
_EXCLUDED_FROM_WHEELS = (
    *("*.data/*", "*.dist-info/*", "*/tests/*", "*/conftest.py", "*/py.typed"),
    *("*.a", "*.c", "*.h", "*.ini", "*.pc", "*.pxd", "*.pyd", "*.pyi", "*.pyx", "*.yaml"),
    *("*.md", "*.rst", "*.txt", "*/cli.py", "*/cli/*", "numpy/_core/_simd.*"),
    *("numpy/_core/include/*", "numpy/_core/*_tests.*", "numpy/_pyinstaller/*", "numpy/core/*"),
    *(
        "numpy/f2py/*",
        "numpy/fft/*",
        "numpy/polynomial/*",
        "numpy/random/_examples/*",
        "numpy/testing/*",
    ),
)
_EXCLUDED_FROM_PROJECT = (
    *("*/__pycache__/*", "*/.*", "*/__main__.py", "*/py.typed"),
    *("explorer/cli/*", "explorer/launch/*", "explorer/hosts/notebook.py"),
    *("explorer/hosts/site/build/*", "explorer/hosts/streamlit/*"),
    *("explorer/hosts/live/*", "explorer/hosts/widget/*"),
    *("reverie/contract/*", "reverie/experiments/transformer.py", "reverie/reference.py"),
)
_PROJECT_SUFFIXES = (".py", ".toml", ".css", ".js", ".svg")
_STRIP_DOCSTRINGS_AND_ASSERTS = 2
"""The optimization level of `python -OO`."""


def pack_standard_library(archive_path: Path) -> bytes:
    """Return a replacement for Pyodide's python_stdlib.zip, which is at `archive_path`."""
    files = _read_archive(archive_path, _EXCLUDED_FROM_STANDARD_LIBRARY)
    return _pack_files(files, _STRIP_DOCSTRINGS_AND_ASSERTS)


def pack_wheels(wheels: Iterable[Path]) -> bytes:
    """Return a zip archive of the contents of `wheels`, to extract into site-packages."""
    files: dict[str, bytes] = {}
    for wheel in wheels:
        files |= _read_archive(wheel, _EXCLUDED_FROM_WHEELS)
    return _pack_files(files, _STRIP_DOCSTRINGS_AND_ASSERTS)


def pack_project() -> bytes:
    """Return a zip archive of `reverie` and `explorer`, to extract into site-packages."""
    files = {}
    for package in (reverie, explorer):
        directory = Path(package.__path__[0])
        for path in directory.rglob("*"):
            name = path.relative_to(directory.parent).as_posix()
            if path.suffix in _PROJECT_SUFFIXES and not _matches_any(name, _EXCLUDED_FROM_PROJECT):
                files[name] = path.read_bytes()
    return _pack_files(files, optimization_level=0)


def _matches_any(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _read_archive(path: Path, excluded_patterns: Iterable[str]) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        names = (name for name in archive.namelist() if not _matches_any(name, excluded_patterns))
        return {name: archive.read(name) for name in names}


def _pack_files(files: Mapping[str, bytes], optimization_level: int) -> bytes:
    # Under another version of Python the sources are shipped, and the browser compiles them.
    if importlib.util.MAGIC_NUMBER == pins.BYTECODE_MAGIC_NUMBER:
        sources = {name: content for name, content in files.items() if name.endswith(".py")}
        other_files = {name: content for name, content in files.items() if name not in sources}
        files = other_files | compile_modules(sources, optimization_level)
    return build_archive(files)


def build_archive(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of `files`, with no timestamps, so that its hash is reproducible."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return buffer.getvalue()
