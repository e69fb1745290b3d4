"""The bindings of slot cells and their preferences, in display order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from reverie.cells.labels import get_patterns
from reverie.core.templates import Template, select_template
from reverie.core.tokens import Tokens, get_sort_key
from reverie.core.vocabulary import factorize
from reverie.model.reverie import Reverie
from reverie.storage.arrays import Array
from reverie.storage.pattern_index import EMPTY

if TYPE_CHECKING:
    import pandas as pd


class SlotTable:
    """The sorted sequence of all bindings that one template learns, readable at any step."""

    def __init__(self, model: Reverie, template: Template) -> None:
        """Index the bindings of `model` under `template`, which need not be active any more."""
        slot_cells = model.pool.get_slot_cells(template)
        self._slot_cells = slot_cells
        self._vocabulary = model.history.vocabulary
        self.template = slot_cells.template

        rows = slot_cells.allocator.get_resident_rows(model.step)
        encode_rows = self._encode_keys if self.template.has_opaque_keys else self._encode_patterns
        tokens, codes = encode_rows(rows)
        # Replacing each token by its rank in display order lets NumPy sort the bindings.
        order = sorted(range(len(tokens)), key=lambda index: get_sort_key(tokens[index]))
        self._tokens_by_rank = [tokens[index] for index in order]
        ranks = np.append(np.argsort(order), EMPTY)[codes]
        self.template.sort_bindings(ranks.T)
        self._rows = np.lexsort(ranks.T[::-1])
        self._ranks = ranks[self._rows]

    def _encode_patterns(self, rows: Array) -> tuple[list[str], Array]:
        """Return the distinct tokens in the patterns of `rows`, and each pattern as indices."""
        padded_ids = self._slot_cells.patterns.get_tokens(rows)[::-1].T
        unique_ids, codes = np.unique(padded_ids[padded_ids != EMPTY], return_inverse=True)
        tokens = [self._vocabulary.tokens[token_id] for token_id in unique_ids.tolist()]
        return tokens, codes.reshape(-1, len(self.template.wildcards))

    def _encode_keys(self, rows: Array) -> tuple[list[str], Array]:
        """Return `_encode_patterns` for opaque keys. Shorter keys are padded with `EMPTY`."""
        questions = get_patterns(self._slot_cells, rows, self._vocabulary.tokens)
        keys = [self.template.bind(question) or () for question in questions]
        tokens, token_codes = factorize(chain.from_iterable(keys))
        lengths = np.fromiter(map(len, keys), np.intp, len(keys))
        codes = np.full((len(keys), lengths.max(initial=1)), EMPTY)
        codes[np.arange(codes.shape[1]) < lengths[:, None]] = token_codes
        return tokens, codes

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Tokens:
        return self._decode_ranks(self._ranks[index].tolist())

    def get_bindings(self, indices: Sequence[int]) -> list[Tokens]:
        """Return the binding at each of `indices`."""
        return list(map(self._decode_ranks, self._ranks[list(indices)].tolist()))

    def _decode_ranks(self, ranks: list[int]) -> Tokens:
        return tuple([self._tokens_by_rank[rank] for rank in ranks if rank != EMPTY])

    def get_questions(self, indices: Sequence[int]) -> list[Tokens]:
        """Return a question that has the binding at each of `indices`."""
        return get_patterns(self._slot_cells, self._rows[list(indices)], self._vocabulary.tokens)

    def find_index(self, binding: Tokens) -> int:
        """Return the index of `binding`, or its insertion point if it is absent."""
        return bisect_left(self, _get_binding_key(binding), key=_get_binding_key)

    def get_trained_mask(self, step: int) -> Array:
        """Return, for each binding, whether it has been written by `step`."""
        return np.asarray(self._rows < self._slot_cells.allocator.count_allocated(step))

    def get_containing_mask(self, tokens: Iterable[str]) -> Array:
        """Return, for each binding, whether it contains all of `tokens`, counting repeats."""
        mask = np.ones(len(self), bool)
        for token, count in Counter(tokens).items():
            rank = bisect_left(self._tokens_by_rank, get_sort_key(token), key=get_sort_key)
            if self._tokens_by_rank[rank : rank + 1] != [token]:
                return np.zeros(len(self), bool)
            mask &= (self._ranks == rank).sum(axis=1) >= count
        return mask

    def get_preferences(self, indices: Sequence[int], step: int) -> list[dict[str, float]]:
        """Return the non-zero preferences at `step`, by token, of each binding in `indices`."""
        rows = self._rows[list(indices)]
        results: list[dict[str, float]] = [{} for _ in indices]
        entries = self._slot_cells.read_preferences(rows, np.full(len(rows), step))
        for index, token_id, value in zip(*(column.tolist() for column in entries), strict=True):
            results[index][self._vocabulary.tokens[token_id]] = value
        return results

    @cached_property
    def written_tokens(self) -> list[str]:
        """Every token that is written at any step."""
        token_ids = self._slot_cells.table.list_columns()
        return [self._vocabulary.tokens[token_id] for token_id in token_ids]

    @cached_property
    def max_preference(self) -> float:
        """An upper bound on the preferences at all steps."""
        return self._slot_cells.table.max_value_bound * self._slot_cells.write_size


def preferences(model: Reverie, template: str | Template | None = None) -> pd.DataFrame:
    """List the non-zero entries of `model.slot_prefs()`.

    Args:
        model: The model, at its current step.
        template: The template whose slot cells to read, as for `slot_prefs`.

    Returns:
        One row per entry, sorted by binding: `binding`, `token` and `preference`.

    Raises:
        ReverieError: `model` has no such template.
    """
    import pandas as pd

    table = SlotTable(model, select_template(model.templates, template))
    rows = [
        (table[index], token, value)
        for index, values in enumerate(table.get_preferences(range(len(table)), model.step))
        for token, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["binding", "token", "preference"])


def _get_binding_key(binding: Tokens) -> list[tuple[bool, float, str]]:
    return list(map(get_sort_key, binding))
