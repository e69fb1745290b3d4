"""The index of facts, against a brute-force search."""

from itertools import count

from hypothesis import given

from reverie.inspect.fact_index import FactIndex
from tests.strategies import fact_lists


@given(fact_lists)
def test_fact_index_on_any_facts_finds_every_permutation_and_dispute(facts):
    index = FactIndex(zip(facts, count(1)), ())
    disputed_questions = {question for group in index.iter_disputed_groups() for question in group}
    for question in index:
        permutations = [other for other in index if sorted(other) == sorted(question)]
        assert index.find_permutations(question) == permutations
        answer_sets = {
            frozenset(entry.fact[-1] for entry in index[other]) for other in permutations
        }
        if len(answer_sets) > 1:
            assert question in disputed_questions
