"""Finds lessons by name among the built-in files, the command line's, and stored uploads."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from explorer.lessons.schema import check_lesson_size, prefix_errors
from explorer.lessons.verification import check_lesson
from explorer.runtime.runtime import Runtime
from reverie import ReverieError
from reverie.data import Saved, make_link
from reverie.data.readers.decoding import decode_text

_STARTER_TEMPLATE = '''title = "My lesson"
summary = "One line about it."
homework = false

[[step]]
title = "What will it say?"
link = {link}
show = ["answer", "preferences", "questions"]
controls = ["window", "timeline"]
watch = "answer"
text = """
The model was taught {{taught}} questions. To `{{window}}` it says `{{answer}}`, which is {{basis}}.
"""

[step.predict]
question = "How many of its taught questions does it still know without slot cells?"
measure = "taught_amount"
choices = ["none", "some", "most", "all"]
then = {{ settings = {{ slot_cell_fraction = 0 }} }}
explain = "It knows {{taught_known}} of {{taught}}."
'''


def list_lessons(runtime: Runtime) -> dict[str, str]:
    """Return the source of each lesson of `runtime.config`, then of each built-in one, by name."""
    return {**runtime.config.lessons, **_read_built_in_lessons()}


def get_lesson_source(name: str, runtime: Runtime) -> str:
    """Return the source of the listed or stored lesson `name`.

    Raises:
        ReverieError: If `runtime` has no such lesson.
    """
    return list_lessons(runtime).get(name) or runtime.get_cached(
        ("stored lesson", name), lambda: _read_stored_lesson(name, runtime)
    )


def read_lesson(content: bytes, name: str, runtime: Runtime) -> str:
    """Return the source in the lesson file `content`, after checking it on `runtime`.

    Raises:
        ReverieError: If the lesson is invalid. The message starts with the file's `name`.
    """
    with prefix_errors(name):
        check_lesson_size(len(content))
        source = decode_text(content, None)[0]
        check_lesson(source, runtime)
    return source


def store_lesson(source: str, runtime: Runtime) -> str:
    """Put `source` in the store of `runtime`, and return the lesson's name for links.

    Raises:
        ReverieError: If the store is full or cannot be written.
    """
    return runtime.store.put({"lesson": source})


def build_starter_lesson(saved: Saved) -> str:
    """Return the source of an example lesson whose first step opens the run of `saved`.

    Raises:
        ReverieError: If the run cannot be encoded as a link.
    """
    link = make_link(replace(saved, step=None, page=""))
    return _STARTER_TEMPLATE.format(link=json.dumps(link))


@cache
def _read_built_in_lessons() -> dict[str, str]:
    """Return the sources by name. In `03-wall.toml`, 03 sets the order and `wall` is the name."""
    paths = sorted((Path(__file__).parent / "built_in").glob("*.toml"))
    return {path.stem.partition("-")[2]: path.read_text(encoding="utf-8") for path in paths}


def _read_stored_lesson(name: str, runtime: Runtime) -> str:
    try:
        return str(runtime.store.get(name)["lesson"])
    except ReverieError, KeyError:
        raise ReverieError(f"There is no lesson called {name[:40]}. Ask for its file.") from None
