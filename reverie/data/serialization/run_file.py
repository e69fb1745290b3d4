"""A run with its view state, and the .reverie file that holds both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reverie.data.limits import check_bytes
from reverie.data.readers.dispatch import FilePath, read_file_bytes
from reverie.data.run import Run
from reverie.data.serialization.atomic_write import write_atomically
from reverie.data.serialization.compression import compress_document, decompress_document
from reverie.data.serialization.schema import (
    build_run,
    check_saveable,
    parse_run_document,
    prefix_error,
    serialize_facts,
    serialize_run,
)
from reverie.errors import ReverieError, make_value_error
from reverie.validation import validate_int


@dataclass(frozen=True)
class Saved:
    """A run and the state of the page that shows it: the content of a file or a link.

    Args:
        run: The facts and settings.
        step: The number of tokens taught, or None for the end of the run.
        fields: The page state, by serialized key. `window` is the token window.
        page: The name of the page, or "" for the default page.

    Raises:
        ReverieError: If `step` is out of range, or `fields` or `page` is not text.
    """

    run: Run
    step: int | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    page: str = ""

    def __post_init__(self) -> None:
        if self.step is not None:
            object.__setattr__(self, "step", validate_int("step", self.step, 0, self.run.steps))
        if not isinstance(self.fields, Mapping) or not all(
            isinstance(key, str) and isinstance(value, str) for key, value in self.fields.items()
        ):
            raise make_value_error("fields", "a mapping from strings to strings", self.fields)
        if not isinstance(self.page, str):
            raise make_value_error("page", "a string", self.page)

    def to_bytes(self) -> bytes:
        """Return the content of a run file. Raises ReverieError if it could not be loaded."""
        check_saveable(self.run)
        view = {"step": self.step, "fields": dict(self.fields), "page": self.page}
        return compress_document(
            serialize_run(self.run, serialize_facts(self.run.fact_set)) | {"view": view}
        )

    def save(self, path: FilePath) -> None:
        """Write a run file to `path` atomically. Raises ReverieError if that fails."""
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> Saved:
        """Parse the run file `content`. Raises ReverieError, prefixed with `name`, if invalid."""
        try:
            check_bytes(len(content))
            document = parse_run_document(decompress_document(content))
            view = document.view
            return cls(build_run(document), view.step, view.fields, view.page)
        except ReverieError as error:
            raise prefix_error(error, f"{name}: ") from None

    @classmethod
    def load(cls, path: FilePath) -> Saved:
        """Read the run file at `path`. Raises ReverieError if it is unreadable or invalid."""
        return cls.from_bytes(read_file_bytes(path), Path(path).name)
