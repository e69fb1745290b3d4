"""Shows what a file would teach, before anything is replaced."""

import re
import string

import pandas as pd
import streamlit as st

from explorer.hosts.streamlit.data_page.upload_actions import show_upload_actions
from explorer.hosts.streamlit.widgets import show_message, show_note, show_section_title
from explorer.session.pending_upload import PendingUpload
from explorer.session.session import Session
from explorer.session.upload_actions import find_questions, is_question_list
from explorer.ui.html import format_count, join_with, render_tag, truncate
from reverie.core.tokens import format_tokens
from reverie.data.readers.result import AmbiguousFileError, BadRowError, ReadResult

_MAX_ROWS, _MAX_CHARACTERS = 200, 1500
_ROW_HEIGHT, _HEADER_HEIGHT, _MAX_TABLE_HEIGHT = 28, 38, 290
_MAX_SAMPLE_ROWS = 6
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def show_preview(session: Session, upload: PendingUpload) -> None:
    """Show the facts or the error of `upload`, and what `session` can do with it."""
    result = upload.result
    if is_question_list(session, upload):
        questions = find_questions(session, upload)[0].questions
        result = ReadResult(upload.name, result.recipe, questions=questions)
    elif upload.error:
        show_section_title(truncate(upload.name))
        _show_error(upload)
        show_upload_actions(session, upload)
        return
    show_section_title(f"{truncate(upload.name)}: {_format_counts(result)}")
    for warning in result.warnings:
        show_message(f"Is this right? {warning}")
    show_note(join_with(render_tag("br"), filter(None, [_format_repeats(result), *result.notices])))
    if result.bad_rows:
        show_message(f"{format_count(result.bad_row_count, 'bad row')} left out:", "error")
        st.code("\n".join(result.bad_rows), language=None, height=90)
    if result.text_segment:
        separator = "" if result.recipe.shape == "chars" else " "
        text = separator.join(result.text_segment.tokens[:_MAX_CHARACTERS])[:_MAX_CHARACTERS]
        st.code(text, language=None, wrap_lines=True, height=300)
    else:
        _show_rows(result)
    show_upload_actions(session, upload)


def _show_error(upload: PendingUpload) -> None:
    if isinstance(upload.error, AmbiguousFileError):
        _show_choices(upload, upload.error)
        return
    show_message(str(upload.error), "error")
    if isinstance(upload.error, BadRowError):
        st.button(
            "Leave out the bad rows, and list them",
            on_click=upload.correct,
            args=({"skip_bad_rows": True},),
        )


def _show_choices(upload: PendingUpload, error: AmbiguousFileError) -> None:
    show_message(f"{error.question} How should it be read?")
    with st.container(horizontal=True):
        for index, choice in enumerate(error.choices):
            st.button(
                # A label can quote the file, and Streamlit would interpret its Markdown.
                _PUNCTUATION.sub(r"\\\g<0>", choice.label),
                key=f"read choice {index}",
                on_click=upload.correct,
                args=(choice.options,),
                wrap=True,
            )
    if rows := upload.result.sample[:_MAX_SAMPLE_ROWS]:
        show_note("The file starts with these rows.")
        st.code("\n".join(" | ".join(row.cells) for row in rows)[:_MAX_CHARACTERS], language=None)


def _show_rows(result: ReadResult) -> None:
    rows = [
        (format_tokens(fact[:-1]), format_tokens(fact[-1:])) for fact in result.facts[:_MAX_ROWS]
    ]
    rows += [
        (format_tokens(question), "") for question in result.questions[: _MAX_ROWS - len(rows)]
    ]
    st.dataframe(
        pd.DataFrame(rows, columns=["question", "answer"]),
        hide_index=True,
        height=min(_MAX_TABLE_HEIGHT, _ROW_HEIGHT * len(rows) + _HEADER_HEIGHT),
        row_height=_ROW_HEIGHT,
    )
    is_truncated = len(result.facts) + len(result.questions) > _MAX_ROWS
    show_note(f"The first {_MAX_ROWS} are shown." if is_truncated else "")


def _format_counts(result: ReadResult) -> str:
    if result.text_segment:
        unit = "character" if result.recipe.shape == "chars" else "token"
        return format_count(len(result.text_segment.tokens), unit)
    counts = []
    if result.facts:
        counts.append(format_count(len(result.facts), "fact"))
    if result.questions:
        counts.append(f"{format_count(len(result.questions), 'question')} with no answer")
    return " and ".join(counts)


def _format_repeats(result: ReadResult) -> str:
    if not result.facts:
        return ""
    return (
        f"{format_count(result.duplicates, 'duplicate')}. "
        f"{format_count(result.contradictions, 'question')} with contradicting or several answers."
    )
