"""Collects the licences of the third-party software that the site bundles."""

import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from explorer.hosts.site.build import pins

_LICENSE_FILE_PATTERN = re.compile(r"\.dist-info/(licenses/.*[^/]|LICENSE[^/]*)$")
# The npm package holds no licence text.
_RUNTIME_NOTICE = f"""Pyodide {pins.PYODIDE_VERSION} is under the Mozilla Public License 2.0: \
https://mozilla.org/MPL/2.0/
Its source, with that of the libraries compiled into it: https://github.com/pyodide/pyodide

It includes Python {pins.PYTHON_VERSION}, copyright (c) 2001 Python Software Foundation, under the \
PSF License Version 2: https://docs.python.org/{pins.PYTHON_VERSION}/license.html

In this site, the Python modules of the runtime and of the packages below may be compiled to
bytecode, and unused modules are left out. They are otherwise unchanged."""
_FONT_NOTICE = """Copyright 2023 Adobe, with Reserved Font Name "Source". The fonts are under the \
SIL Open Font License 1.1: https://scripts.sil.org/OFL"""


def render_licenses(wheels: Iterable[Path]) -> str:
    """Return the licence notices of the runtime, the fonts, plotly.js and `wheels`, as one text."""
    sections = _iter_sections(wheels)
    return "\n\n".join(f"==== {title} ====\n\n{text.strip()}\n" for title, text in sections)


def _iter_sections(wheels: Iterable[Path]) -> Iterator[tuple[str, str]]:
    yield "Pyodide", _RUNTIME_NOTICE
    yield "Source Sans and Source Code Pro", _FONT_NOTICE
    # The file is in the first directory on POSIX, and in the second on Windows.
    for directory in (sysconfig.get_path("stdlib"), sys.base_prefix):
        if (path := Path(directory) / "LICENSE.txt").is_file():
            yield "Python", path.read_text(encoding="utf-8")
            break
    for file in distribution("plotly").files or ():
        if _LICENSE_FILE_PATTERN.search(file.as_posix()):
            yield f"plotly.js, from {file.as_posix()}", file.read_text(encoding="utf-8")
    for wheel in wheels:
        with ZipFile(wheel) as archive:
            for name in filter(_LICENSE_FILE_PATTERN.search, archive.namelist()):
                yield name, archive.read(name).decode(errors="replace")
