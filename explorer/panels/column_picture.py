"""The picture of a place value derivation: the column method, with its carries or borrows."""

from collections.abc import Iterable

from markupsafe import Markup

from explorer.ui.html import render_tag
from reverie.discovery.place_value.columns import Calculation, ColumnWorking, Row
from reverie.discovery.place_value.numerals import Operation

MAX_COLUMNS = 64
MAX_PARTIAL_PRODUCTS = 4
_SYMBOLS = {Operation.SUM: "+", Operation.DIFFERENCE: "−", Operation.PRODUCT: "×"}


def render_column_picture(working: ColumnWorking) -> Markup:
    """Return the first partial products of `working`, if any, and its total, each in columns."""
    calculations = list(working.partial_products[:MAX_PARTIAL_PRODUCTS])
    if len(working.total.rows) > 1:
        calculations.append(working.total)
    return render_tag(
        "figure",
        render_tag(
            "div",
            [_render_calculation(working, calculation) for calculation in calculations],
            cls="rv-calculations",
        ),
        render_tag("figcaption", _describe_picture(working)),
        cls="rv-picture",
        aria_label="Column method",
    )


def _describe_picture(working: ColumnWorking) -> str:
    partial_count = len(working.partial_products)
    sentences = ["Work from the right."]
    if working.total.operation is Operation.DIFFERENCE:
        sentences.append(f"A column that borrows gains {working.base}; the next one loses 1.")
    else:
        sentences.append(f"Each full {working.base} in a column carries 1 into the next.")
    if partial_count > 1:
        sentences.append("The last sum adds the partial products, each one column further left.")
    if partial_count > MAX_PARTIAL_PRODUCTS:
        sentences.append(f"The first {MAX_PARTIAL_PRODUCTS} of {partial_count:,} are worked out.")
    if (column_count := len(working.total.carries)) > MAX_COLUMNS:
        sentences.append(f"The last {MAX_COLUMNS} of {column_count:,} columns are shown.")
    if working.is_negative:
        sentences.append("The columns leave out signs, and the answer is negative.")
    return " ".join(sentences)


def _render_calculation(working: ColumnWorking, calculation: Calculation) -> Markup:
    operation, rows, carries, result = calculation
    columns = range(min(len(carries), MAX_COLUMNS))[::-1]

    def render_digits(heading: str, row: Row, cls: str = "") -> Markup:
        digits = map(row.get_digit, columns)
        cells = ("" if digit is None else working.format_row(Row((digit,))) for digit in digits)
        return _render_row(heading, cells, cls)

    lines = [
        render_digits(_SYMBOLS[operation] if index else "", row)
        for index, row in enumerate(rows[:MAX_COLUMNS])
    ]
    if any(carries):
        heading = "borrow" if operation is Operation.DIFFERENCE else "carry"
        cells = (working.format_carry(carries[column]) for column in columns)
        lines.insert(0, _render_row(heading, cells, "rv-carries"))
    table = render_tag(
        "table", lines, render_digits("=", result, "rv-result"), style=f"--columns:{len(columns)}"
    )
    return render_tag("div", table, cls="rv-calculation", tabindex=0)


def _render_row(heading: str, cells: Iterable[str], cls: str) -> Markup:
    data_cells = [render_tag("td", cell) for cell in cells]
    return render_tag("tr", render_tag("th", heading, scope="row"), data_cells, cls=cls)
