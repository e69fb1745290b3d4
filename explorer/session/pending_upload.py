"""A file of facts that is being previewed, with the user's corrections to how it is read."""

from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Executor
from typing import Any

from reverie import ReverieError, Template
from reverie.data import Recipe
from reverie.data.readers.dispatch import read_into
from reverie.data.readers.result import ReadResult
from reverie.data.readers.schema_alignment import read_to_match

_MAX_IN_PROCESS_BYTES = 300_000
_ZIP_SIGNATURE = b"PK"
# Changing one of these options changes what the columns are.
_COLUMN_DEFINING_OPTIONS = frozenset(("shape", "delimiter", "sheet", "skip", "encoding"))


class PendingUpload:
    """Reads a file again after each correction. Large files and workbooks are read in `executor`.

    Attributes:
        corrections: The `Recipe` fields that the user has set.
        result: What was read. After an error it holds the proposed options and no facts.
        error: Why the file could not be read, if it could not.
    """

    def __init__(self, name: str, content: bytes, executor: Executor) -> None:
        self.name, self.content, self._executor = name, content, executor
        self.corrections: dict[str, Any] = {}
        self._aligned_with: object = None
        self._aligned_results: dict[bool, ReadResult | ReverieError] = {}
        self._read(Recipe())

    @property
    def needs_preview(self) -> bool:
        """False for plain lines of facts, which can replace the run without a second look."""
        return bool(self.result.recipe.shape != "lines" or self.error or self.result.remarks)

    def correct(self, options: Mapping[str, Any]) -> None:
        """Read the file again with `options`, which are fields of `Recipe`, as well.

        Raises:
            ReverieError: If an option has an invalid value.
        """
        corrections = dict(self.corrections)
        if _COLUMN_DEFINING_OPTIONS & options.keys():
            corrections.pop("columns", None)
        corrections |= options
        if not corrections.get("pairs"):
            corrections.pop("complete", None)
        self._read(Recipe(**corrections))
        self.corrections = corrections

    def read_as_second_file(
        self, templates: tuple[Template, ...], first_recipe: Recipe | None, as_questions: bool
    ) -> ReadResult:
        """Return the file read so that its questions match `templates`, where that is possible.

        `first_recipe` has the resolved options of the run's own file, if they are known. With
        `as_questions`, every column of a table may be part of the question.

        Raises:
            ReverieError: If the file cannot be read in that way either.
        """
        if (templates, first_recipe) != self._aligned_with:
            self._aligned_with, self._aligned_results = (templates, first_recipe), {}
        if as_questions not in self._aligned_results:
            recipe = Recipe(**self.corrections)
            try:
                self._aligned_results[as_questions] = self._call(
                    read_to_match, templates, recipe, as_questions, first_recipe
                )
            except ReverieError as error:
                self._aligned_results[as_questions] = error
        result = self._aligned_results[as_questions]
        if isinstance(result, ReverieError):
            raise result.with_traceback(None)
        return result

    def _read(self, recipe: Recipe) -> None:
        try:
            self.result, self.error = self._call(_read_or_return_error, recipe)
        except ReverieError as error:
            self.result, self.error = ReadResult(self.name, recipe), error
        self._aligned_results = {}

    def _call[Result](self, read: Callable[..., Result], *arguments: object) -> Result:
        if len(self.content) <= _MAX_IN_PROCESS_BYTES and not self.content.startswith(
            _ZIP_SIGNATURE
        ):
            return read(self.content, self.name, *arguments)
        try:
            return self._executor.submit(read, self.content, self.name, *arguments).result()
        except BrokenExecutor:
            raise ReverieError(f"Reading {self.name} ran out of memory.") from None


def _read_or_return_error(
    content: bytes, name: str, recipe: Recipe
) -> tuple[ReadResult, ReverieError | None]:
    """Do all the slow work, so that a worker process does it for a large file."""
    result = ReadResult(name, recipe)
    try:
        read_into(result, content)
        result.precompute_summary()
    except ReverieError as error:
        result.facts, result.questions = [], []
        return result, error.with_traceback(None)
    return result, None
