"""The controls that correct how a file is read."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.hosts.streamlit.widgets import bind_widget, show_note, show_section_title
from explorer.session.pending_upload import PendingUpload
from explorer.ui.html import render_tag, truncate
from reverie.data.readers.options import DELIMITERS, ROLES, SHAPES

_ENCODINGS = (
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("mac_roman", "shift_jis", "gb18030", "big5", "euc_kr"),
)
_DECIMAL_COMMA_VALUES = {
    "Keep as written": None,
    "Decimals: 0,5 is 0.5": True,
    "Not decimals: 1,000 is 1000": False,
}
_MAX_COLUMNS, _MAX_TITLE_LINES = 40, 1000


def show_read_options(upload: PendingUpload) -> None:
    """Show the options with which `upload` was read. Editing one reads the file again."""
    result, recipe = upload.result, upload.result.recipe

    def bind_option(name: str, value: object = None, **options: Any) -> dict[str, Any]:
        shown = getattr(recipe, name) if value is None else value
        return bind_widget(
            f"recipe {name}", shown, lambda new: upload.correct({name: new}), **options
        )

    show_section_title("How it is read")
    show_note(error_keys="recipe")
    with st.container(horizontal=True):
        st.selectbox(
            "Shape", format_func=SHAPES.__getitem__, **bind_option("shape", options=list(SHAPES))
        )
        if result.sheets:
            st.selectbox("Sheet", **bind_option("sheet", options=result.sheets))
        else:
            encodings = list(dict.fromkeys(filter(None, [recipe.encoding, *_ENCODINGS])))
            st.selectbox("Encoding", width=140, **bind_option("encoding", options=encodings))
    if recipe.shape in ("chars", "words", None):
        return
    is_tabular = recipe.shape in ("table", "grid")
    with st.container(horizontal=True):
        if is_tabular and recipe.delimiter:
            st.selectbox(
                "Separator",
                format_func=DELIMITERS.__getitem__,
                **bind_option("delimiter", options=list(DELIMITERS)),
            )
        st.number_input("Title lines", 0, _MAX_TITLE_LINES, **bind_option("skip", recipe.skip or 0))
        if is_tabular and recipe.operator is not None:
            st.text_input(
                "Operator", help="The token between the operands.", **bind_option("operator")
            )
    if recipe.decimal_comma or "decimal_comma" in upload.corrections or result.has_comma_numbers:
        _show_decimal_comma(upload)
    if recipe.shape == "grid":
        st.checkbox(
            "The first column labels the rows", **bind_option("row_labels", bool(recipe.row_labels))
        )
    elif recipe.shape == "table":
        st.checkbox("The first row is a header", **bind_option("header", bool(recipe.header)))
        _show_column_roles(upload)
        if (
            recipe.pairs
            or sum(role in ("question", "answer") for role in recipe.columns or ()) == 2
        ):
            st.checkbox("Read each row as a pair, answered yes", **bind_option("pairs"))
        if recipe.pairs:
            st.checkbox(
                "The list is complete: teach every other pair as no", **bind_option("complete")
            )


def _show_decimal_comma(upload: PendingUpload) -> None:
    labels = {value: label for label, value in _DECIMAL_COMMA_VALUES.items()}
    binding = bind_widget(
        "recipe decimal_comma",
        labels[upload.result.recipe.decimal_comma],
        lambda label: upload.correct({"decimal_comma": _DECIMAL_COMMA_VALUES[label]}),
        list(_DECIMAL_COMMA_VALUES),
    )
    st.selectbox("Commas in numbers", **binding)


def _show_column_roles(upload: PendingUpload) -> None:
    result = upload.result
    roles = list(result.recipe.columns or ())
    sample_rows = result.sample[1 if result.recipe.header else 0 :][:3]

    def assign_role(index: int, role: str) -> None:
        upload.correct({"columns": [*roles[:index], role, *roles[index + 1 :]]})

    for index, (heading, role) in enumerate(
        zip(result.headings[:_MAX_COLUMNS], roles, strict=False)
    ):
        values = ", ".join(row.cells[index] for row in sample_rows)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(
                render_tag(
                    "p",
                    render_tag("b", truncate(heading, 24)),
                    " ",
                    truncate(values, 40),
                    cls="rv-note",
                )
            )
            st.selectbox(
                f"Role of column {index + 1}",
                format_func=ROLES.__getitem__,
                label_visibility="collapsed",
                width=210,
                **bind_widget(
                    f"recipe role {index}", role, partial(assign_role, index), list(ROLES)
                ),
            )
    if len(roles) > _MAX_COLUMNS:
        show_note(f"The first {_MAX_COLUMNS} of {len(roles):,} columns are listed. Is it a grid?")
