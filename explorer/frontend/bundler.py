"""Links ES modules into one, so that the app needs neither Node.js nor a committed bundle.

Only the syntax that the player uses is supported: named imports from relative paths without
renaming, and `export` before a class, function or constant. The entry module may export anything.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import (?P<names>\{[\w\s,]*\}) from "(?P<path>\.[^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:class|const|(?:async )?function) (\w+))", re.MULTILINE)
_UNSUPPORTED_IMPORT = re.compile(r"^(?:import\b.*|const \{[^}]*\bas\b[^}]*\} = .*)", re.MULTILINE)
_UNSUPPORTED_EXPORT = re.compile(r"^export\b.*", re.MULTILINE)


def bundle_modules(entry_path: Path) -> str:
    """Return the module at `entry_path` with its imports inlined, each in its own scope.

    Raises:
        ValueError: If a module has an unsupported import or export, or the imports form a cycle.
    """
    entry_path = entry_path.resolve()
    sources: dict[Path, str] = {}
    dependencies: dict[Path, list[Path]] = {}
    unread_paths = [entry_path]
    while unread_paths:
        path = unread_paths.pop()
        if path not in sources:
            sources[path] = path.read_text(encoding="utf-8")
            imports = _IMPORT.finditer(sources[path])
            dependencies[path] = [_resolve_import(path, match) for match in imports]
            unread_paths += dependencies[path]

    ordered_paths = TopologicalSorter(dependencies).static_order()
    variables = {path: f"$module{index}" for index, path in enumerate(ordered_paths)}
    chunks = []
    for path, variable in variables.items():
        source = _replace_imports(path, sources[path], variables)
        chunks.append(source if path == entry_path else _wrap_module(path, source, variable))
    return "\n".join(chunks)


def _resolve_import(importer: Path, match: re.Match[str]) -> Path:
    return (importer.parent / match["path"]).resolve()


def _replace_imports(path: Path, source: str, variables: dict[Path, str]) -> str:
    source = _IMPORT.sub(
        lambda match: f"const {match['names']} = {variables[_resolve_import(path, match)]};", source
    )
    if match := _UNSUPPORTED_IMPORT.search(source):
        raise ValueError(f"Unsupported import in {path.name}: {match[0]}")
    return source


def _wrap_module(path: Path, source: str, variable: str) -> str:
    exported_names = ", ".join(_EXPORT.findall(source))
    body = _EXPORT.sub("", source)
    if match := _UNSUPPORTED_EXPORT.search(body):
        raise ValueError(f"Unsupported export in {path.name}: {match[0]}")
    return f"const {variable} = (() => {{\n{body}\nreturn {{ {exported_names} }};\n}})();"
