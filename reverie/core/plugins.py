"""The registries of binding rules, cell types, laws and learners, and the loading of plug-ins.

A saved run or a link holds only a plug-in's name. Code is loaded only by a `register_*` call, by
`load_plugin`, or from the entry points of the installed packages.
"""

import hashlib
import os
import pickle
import re
import reprlib
import sys
import threading
from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from reverie.errors import ReverieError, make_value_error

ENTRY_POINT_GROUP = "reverie.plugins"
# Names appear in comma-separated flags, links and markup, so they hold no punctuation.
_NAME_PATTERN = r"(?=.{1,40}\Z)[A-Za-z0-9]+(?:[ _-][A-Za-z0-9]+)*"
_RESERVED_NAMES = ("none", "auto")
_LOAD_ADVICE = "Install its plug-in, pass its file with --plugin FILE, or register it in Python."


class PluginError(ReverieError):
    """A plug-in is missing, is invalid or raised an exception. The message names it."""


class PluginFile(NamedTuple):
    """A plug-in's absolute path, and the source that was executed."""

    path: str
    source: bytes


class _Origin(Enum):
    BUILT_IN = auto()
    ENTRY_POINT = auto()
    FILE = auto()
    CALL = auto()


class _Entry[Value](NamedTuple):
    value: Value
    origin: _Origin
    id: bytes = b""
    """Random, so that a pickled id never equals that of a registration in another process."""


type _Snapshot = dict[str, dict[str, _Entry[Any]]]


@dataclass
class _LoaderState:
    """What this process has loaded."""

    registries: dict[str, Registry[Any]] = field(default_factory=dict)
    files: dict[str, PluginFile] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    """The message of each plug-in that could not be loaded or restored."""
    revision: int = 0
    has_scanned_entry_points: bool = False
    restored_data: bytes = b""
    load_advice: str = _LOAD_ADVICE


_state = _LoaderState()
_entry_point_lock = threading.RLock()
_current_origin = ContextVar("current_origin", default=_Origin.CALL)


class Registry[Value]:
    """The values of one kind of plug-in, by name, in order of first registration."""

    def __init__(self, kind: str) -> None:
        """`kind`, such as "binding rule", is unique to this registry and appears in messages."""
        self.kind = kind
        self._entries: dict[str, _Entry[Value]] = {}
        _state.registries[kind] = self

    def register(self, name: str, value: Value) -> None:
        """Add `value` under `name`, replacing an earlier plug-in of that name.

        An entry point replaces nothing, because the time at which it loads is arbitrary.

        Raises:
            ReverieError: If `name` is malformed or reserved, or belongs to a built-in.
        """
        if not isinstance(name, str) or not re.fullmatch(_NAME_PATTERN, name):
            raise make_value_error(
                f"The name of a {self.kind}",
                "1 to 40 ASCII letters and digits, joined by single spaces, hyphens or underscores",
                name,
            )
        if name.lower() in _RESERVED_NAMES:
            raise PluginError(f'A {self.kind} cannot be called "{name}", which settings reserve.')
        if self.is_built_in(name):
            raise PluginError(
                f'The {self.kind} "{name}" is built in and cannot be replaced. Choose another name.'
            )
        origin, is_replacement = _current_origin.get(), name in self._entries
        if is_replacement and origin is _Origin.ENTRY_POINT:
            return
        self._entries[name] = _Entry(value, origin, os.urandom(8))
        _state.revision += is_replacement

    def seal_built_ins(self) -> None:
        """Mark every value registered so far as built in, so that it cannot be replaced."""
        self._entries = {
            name: _Entry(entry.value, _Origin.BUILT_IN) for name, entry in self._entries.items()
        }

    def is_built_in(self, name: str) -> bool:
        """Return whether `name` was registered before `seal_built_ins`."""
        return name in self._entries and self._entries[name].origin is _Origin.BUILT_IN

    def get(self, name: str) -> Value:
        """Return the value of `name`. Entry points are loaded only if it is not yet registered.

        Raises:
            PluginError: If no plug-in provides `name`.
        """
        if (entry := self._find_entry(name)) is None:
            raise _make_missing_error([(self.kind, name)])
        return entry.value

    def _find_entry(self, name: str) -> _Entry[Value] | None:
        if entry := self._entries.get(name):
            return entry
        with _entry_point_lock:
            _load_entry_points()
            return self._entries.get(name)

    def get_names(self) -> tuple[str, ...]:
        """Return every name, built-ins first. It loads entry points, so never call it on import."""
        _load_entry_points()
        return tuple(self._entries)

    def get_plugin_names(self) -> list[str]:
        """Return the names of `get_names` that are not built in."""
        return [name for name in self.get_names() if not self.is_built_in(name)]

    def get_built_in_names(self) -> tuple[str, ...]:
        """Return the names of the built-ins, without loading entry points."""
        return tuple(filter(self.is_built_in, tuple(self._entries)))


def get_plugin_revision() -> int:
    """Return a number that grows whenever a plug-in is replaced, for use in cache keys."""
    return _state.revision


def get_plugin_signature() -> object:
    """Return a value that changes whenever a call or a file registers a plug-in, new or not."""
    entries = _copy_entries(_Origin.FILE, _Origin.CALL).values()
    return [entry.id for named in entries for entry in named.values()], get_plugin_files()


def resolve_plugins(references: Iterable[tuple[str, str]]) -> list[bytes]:
    """Return the id of the latest registration of each `(kind, name)` in `references`.

    Raises:
        PluginError: If any is not loaded. The message names all of those.
    """
    ids, missing = [], []
    for kind, name in references:
        if entry := _state.registries[kind]._find_entry(name):
            ids.append(entry.id)
        else:
            missing.append((kind, name))
    if missing:
        raise _make_missing_error(missing)
    return ids


def _make_missing_error(references: Sequence[tuple[str, str]]) -> PluginError:
    (kind, name), *others = references
    sentences = [f'The {kind} "{name}" is not loaded.', _state.load_advice]
    if others:
        names = ", ".join(f'the {other_kind} "{other_name}"' for other_kind, other_name in others)
        sentences.append(f"Do the same for {names}.")
    elif loaded_names := ", ".join(_state.registries[kind]._entries):
        sentences.append(f"Loaded: {loaded_names}.")
    return PluginError(" ".join([*sentences, *_state.failures]))


@contextmanager
def guard_plugin(kind: str, name: str, tokens: Sequence[str] | None = None) -> Generator[None]:
    """Convert any exception in the block to a `PluginError` that names `kind` and `name`.

    The message also quotes `tokens`, the plug-in's input, if they are given.
    """
    try:
        yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        message = f'The {kind} "{name}" raised {_describe_exception(error)}'
        if tokens is not None:
            message += f" Its input was {reprlib.repr(tokens)}."
        raise PluginError(message) from error


def _describe_exception(error: BaseException) -> str:
    """Return the type and message of `error`, and the line of the plug-in that led to it."""
    from traceback import walk_tb

    description = f"{type(error).__name__}: {error}".removesuffix(": ").removesuffix(".")
    locations = [
        (frame.f_code.co_filename, line_number)
        for frame, line_number in walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0]
        not in {"reverie", "explorer", *sys.stdlib_module_names}
    ]
    if not locations:
        return f"{description}."
    # The outermost frame is the plug-in's. Frames in other files belong to the libraries it calls.
    path = locations[0][0]
    return f"{description} ({Path(path).name}, line {dict(locations)[path]})."


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Execute the Python file at `path`, which registers plug-ins. `--plugin FILE` calls this.

    Raises:
        ReverieError: If `path` is neither a string nor a path.
        PluginError: If the file cannot be read or raises an exception. Nothing is then registered.
    """
    if not isinstance(path, str | os.PathLike):
        raise make_value_error("path", "the path of a Python file", path)
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise PluginError(f'Cannot read the plug-in file "{path}": {error.strerror}.') from error
    _execute_file(PluginFile(str(Path(path).resolve()), source))


def get_plugin_files() -> tuple[PluginFile, ...]:
    """Return the files that `load_plugin` has executed, in order."""
    return tuple(_state.files.values())


def _execute_file(file: PluginFile) -> None:
    # The digest keeps apart two files with one name, and a file named like an installed module.
    module = ModuleType(f"reverie_plugin_{hashlib.sha256(os.fsencode(file.path)).hexdigest()[:12]}")
    module.__file__ = file.path
    # `dataclasses` and `pickle` look a class's module up by name.
    sys.modules[module.__name__] = module
    with _register_atomically(_Origin.FILE), guard_plugin("plug-in file", Path(file.path).name):
        exec(compile(file.source, file.path, "exec"), vars(module))
    _state.files.pop(file.path, None)
    _state.files[file.path] = file


def _load_entry_points() -> None:
    """Import each entry point of `ENTRY_POINT_GROUP` once, and call it if it is a function."""
    with _entry_point_lock:
        if _state.has_scanned_entry_points:
            return
        _state.has_scanned_entry_points = True
        import logging
        from importlib.metadata import entry_points

        for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda e: e.name):
            try:
                with _register_atomically(_Origin.ENTRY_POINT):
                    if callable(target := entry_point.load()):
                        target()
            except (Exception, SystemExit) as error:
                message = (
                    f'The entry point "{entry_point.name}" ({entry_point.value}) was skipped, '
                    f"because it raised {_describe_exception(error)}"
                )
                _state.failures.append(message)
                logging.getLogger(__name__).warning(message)


@contextmanager
def _register_atomically(origin: _Origin) -> Generator[None]:
    """Give `origin` to the block's registrations, and undo them if the block raises."""
    snapshot = _copy_entries()
    token = _current_origin.set(origin)
    try:
        yield
    except BaseException:
        if origin is _Origin.FILE:
            # The file may have caused the entry points to load, which they do only once.
            for kind, entries in _copy_entries(_Origin.ENTRY_POINT).items():
                snapshot[kind] = entries | snapshot.get(kind, {})
        _reset_entries(snapshot)
        raise
    finally:
        _current_origin.reset(token)


def _copy_entries(*origins: _Origin) -> _Snapshot:
    """Return the entries of each registry that have one of `origins`, or else all of them."""
    return {
        kind: {
            name: entry
            for name, entry in registry._entries.copy().items()
            if not origins or entry.origin in origins
        }
        for kind, registry in _state.registries.copy().items()
    }


def _reset_entries(snapshot: _Snapshot) -> None:
    # A registry that was imported after `snapshot` was taken keeps its built-ins.
    for kind, built_ins in _copy_entries(_Origin.BUILT_IN).items():
        _state.registries[kind]._entries = built_ins | snapshot.get(kind, {})


def dump_plugins() -> bytes:
    """Serialize this process's plug-ins for `restore_plugins` in a child process.

    The result is executable, so it must never enter a saved file or a link. Entry points are left
    out, because the child finds them itself. A value that cannot be pickled fails only the child
    that asks for it.
    """
    values, failures = [], []
    for kind, entries in _copy_entries(_Origin.CALL).items():
        for name, entry in entries.items():
            # Unlike `pickle`, it copies a function of `__main__` or of a notebook by value.
            import cloudpickle

            try:
                values.append((kind, name, cloudpickle.dumps(entry.value)))
            except Exception as error:
                failures.append(_describe_transfer_failure(kind, name, error))
    return pickle.dumps((get_plugin_files(), values, failures))


def restore_plugins(data: bytes) -> None:
    """Register the plug-ins in `data`, which `dump_plugins` returned in the parent process.

    Raises:
        PluginError: If a plug-in file raises an exception.
    """
    if data == _state.restored_data:
        return
    # Another thread that finds a name missing in the meantime waits for the lock.
    with _entry_point_lock:
        try:
            _replace_plugins(data)
        finally:
            _state.revision += 1


def _replace_plugins(data: bytes) -> None:
    files, values, _state.failures = pickle.loads(data)
    # A reused worker must not keep a version that the parent has replaced.
    _reset_entries(_copy_entries(_Origin.ENTRY_POINT))
    _state.restored_data = b""
    for file in files:
        try:
            _execute_file(file)
        except PluginError as error:
            _state.failures.append(str(error))
            raise
    for kind, name, pickled_value in values:
        try:
            # Unpickling imports the module of the value's class, which creates its registry.
            value = pickle.loads(pickled_value)
            _state.registries[kind].register(name, value)
        except Exception as error:
            _state.failures.append(_describe_transfer_failure(kind, name, error))
    _state.restored_data = data


def _describe_transfer_failure(kind: str, name: str, error: Exception) -> str:
    return (
        f'The {kind} "{name}" could not be copied from the parent process: '
        f"{type(error).__name__}: {error}."
    )


@contextmanager
def isolate_plugins(
    *, use_entry_points: bool = True, load_advice: str = _LOAD_ADVICE
) -> Generator[None]:
    """Undo, on leaving the block, everything that it registered or loaded.

    Unless `use_entry_points`, the plug-ins of installed packages are hidden inside the block.
    There, the error for a missing plug-in gives `load_advice` as the remedy.
    """
    snapshot, files, failures = _copy_entries(), _state.files.copy(), _state.failures.copy()
    had_scanned, previous_advice = _state.has_scanned_entry_points, _state.load_advice
    _state.load_advice = load_advice
    _state.has_scanned_entry_points = not use_entry_points
    if not use_entry_points:
        _reset_entries(_copy_entries(_Origin.FILE, _Origin.CALL))
    try:
        yield
    finally:
        _reset_entries(snapshot)
        _state.files, _state.failures, _state.restored_data = files, failures, b""
        _state.has_scanned_entry_points, _state.load_advice = had_scanned, previous_advice
        _state.revision += 1
