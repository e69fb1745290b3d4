"""A slot cell's preferences as a dense DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from reverie.cells.labels import get_patterns
from reverie.cells.slot import SlotCells
from reverie.core.tokens import get_sort_key
from reverie.errors import ReverieError

if TYPE_CHECKING:
    import pandas as pd

MAX_DENSE_PREFERENCES = 100_000_000


def build_dense_preferences(cells: SlotCells, step: int, vocabulary: Sequence[str]) -> pd.DataFrame:
    """Return the preferences of `cells` as of `step`, as bindings by tokens.

    `vocabulary` decodes token ids. Raises `ReverieError` above `MAX_DENSE_PREFERENCES` values.
    """
    import pandas as pd

    rows = cells.allocator.get_resident_rows(step)
    row, token, value = cells.read_preferences(rows, np.full(len(rows), step))
    token_ids, column = np.unique(token, return_inverse=True)
    if len(rows) * len(token_ids) > MAX_DENSE_PREFERENCES:
        raise ReverieError(
            f"A table of {len(rows):,} bindings by {len(token_ids):,} tokens is too large. "
            "reverie.inspect.preferences lists the same values without the zeros."
        )
    values = np.zeros((len(rows), len(token_ids)))
    values[row, column] = value
    row_bindings = [
        cells.template.bind(question) for question in get_patterns(cells, rows, vocabulary)
    ]
    bindings = pd.Index(row_bindings, tupleize_cols=False, name="binding")
    table = pd.DataFrame(
        values, bindings, pd.Index([vocabulary[i] for i in token_ids], name="token")
    )
    row_order = sorted(range(len(rows)), key=lambda i: [*map(get_sort_key, bindings[i])])
    return table.iloc[row_order][sorted(table.columns, key=get_sort_key)]
