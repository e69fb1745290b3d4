"""Packs plug-in files for the browser, after checking that their imports are bundled too."""

import ast
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

from explorer.hosts.site.build.archives import build_archive
from explorer.hosts.site.plugins import PLUGIN_DIRECTORY_NAME
from reverie.core.plugins import PluginError, PluginFile


def pack_plugins(files: Sequence[PluginFile], package_archives: Iterable[bytes]) -> bytes:
    """Return a zip archive of `files`, to extract into site-packages with `package_archives`.

    Raises:
        PluginError: If a file always imports a module that the site does not have.
    """
    bundled_modules = {name for archive in package_archives for name in _list_modules(archive)}
    sources = {}
    for index, file in enumerate(files):
        # Only the file's name is published, and not the author's directories.
        file_name = Path(file.path).name
        for module in _list_top_level_imports(file.source):
            if module.partition(".")[0] in sys.stdlib_module_names or module in bundled_modules:
                continue
            raise PluginError(
                f'The plug-in file "{file_name}" imports {module}, which a site does not have. '
                "Use only reverie, NumPy and the standard library, or move that import into a "
                "function that the site does not call."
            )
        sources[f"{PLUGIN_DIRECTORY_NAME}/{index}/{file_name}"] = file.source
    return build_archive(sources)


def _list_modules(archive: bytes) -> list[str]:
    with ZipFile(io.BytesIO(archive)) as zip_file:
        paths = [name.partition(".")[0] for name in zip_file.namelist()]
    return [path.removesuffix("/__init__").replace("/", ".") for path in paths]


def _list_top_level_imports(source: bytes) -> Iterator[str]:
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            yield statement.module
