"""Sheet selection and cell values of xlsx workbooks."""

import pytest

from reverie import ReverieError
from reverie.data.readers.result import AmbiguousFileError, BadRowError
from tests.readers.helpers import (
    build_xlsx,
    create_workbook,
    read_formatted_facts,
    serialize_workbook,
)

ROWS = [["a", "b", "sum"], [1, 2, 3]]
FACTS = ["1 sum 2 = 3"]

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")


def build_two_sheets(cells, state="visible"):
    workbook = create_workbook(ROWS)
    sheet = workbook.create_sheet("Other")
    sheet.sheet_state = state
    for address in cells:
        sheet[address] = 7
    return serialize_workbook(workbook)


def test_larger_hidden_sheet_is_not_read():
    cells = [f"{column}{row}" for column in "ABCD" for row in range(1, 9)]
    assert read_formatted_facts(build_two_sheets(cells, "hidden")) == FACTS


def test_far_cell_on_other_sheet_affects_only_that_sheet():
    content = build_two_sheets(["A1", "XFD1048576"])
    assert read_formatted_facts(content) == FACTS
    with pytest.raises(ReverieError, match="spans more than"):
        read_formatted_facts(content, sheet="Other")


def test_two_sheets_with_data_are_ambiguous():
    with pytest.raises(AmbiguousFileError, match="sheet='Other'"):
        read_formatted_facts(build_two_sheets(["A1", "A2", "B1", "B2"]))


def test_sixteen_digit_identifiers_stay_distinct():
    content = build_xlsx([["id", "name"], [1234567890123456, "a"], [1234567890123457, "b"]])
    assert read_formatted_facts(content)[1] == "1234567890123457 name = b"


def test_error_cell_is_bad_row_named_by_its_value():
    content = build_xlsx([*ROWS, [1, 0, "#DIV/0!"]])
    with pytest.raises(BadRowError, match=r"Line 3: .*#DIV/0!"):
        read_formatted_facts(content)
    assert read_formatted_facts(content, skip_bad_rows=True) == FACTS


@pytest.mark.parametrize("days", [1e10, -1e10, 1e300, -1e300])
def test_extreme_duration_gives_value_or_reverie_error(days):
    workbook = create_workbook([*ROWS, [2, 2, days]])
    workbook.active["C3"].number_format = "[h]:mm:ss"
    try:
        outcome = read_formatted_facts(serialize_workbook(workbook))[0]
    except ReverieError as error:
        outcome = str(error)
    assert outcome in (FACTS[0], "f.csv: A cell has a value, such as a duration, out of range.")
