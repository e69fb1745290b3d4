"""Hypothesis strategies for facts and settings, with a small vocabulary to force collisions."""

from hypothesis import strategies as st

VALUES = st.sampled_from(["0", "1", "2", "3", "a"])
TOKENS = st.one_of(VALUES, st.sampled_from(["+", "-", "="]))
TEMPLATES = ["* + * =", "* - * =", "* + * + * =", "* =", "* * * ="]

questions = st.one_of(
    st.tuples(VALUES, st.sampled_from("+-"), VALUES, st.just("=")),
    st.tuples(VALUES, st.just("+"), VALUES, st.just("+"), VALUES, st.just("=")),
    st.lists(TOKENS, min_size=1, max_size=8).map(tuple),
)
facts = st.builds(lambda question, answer: (*question, answer), questions, VALUES)
fact_lists = st.lists(facts, min_size=1, max_size=25)


@st.composite
def model_settings(draw):
    """Draw valid keyword arguments for `Reverie`, without discovery."""
    templates = draw(st.lists(st.sampled_from(TEMPLATES), min_size=1, max_size=3, unique=True))
    initial_cells = draw(st.sampled_from([3, 12, 40, 512]))
    return {
        "slot_template": templates,
        "slot_binding_symmetric": {template: draw(st.booleans()) for template in templates},
        "slot_cell_fraction": draw(st.sampled_from([0.1, 0, 0.002, 0.5, 1])),
        "initial_cells": initial_cells,
        "max_cells": draw(st.sampled_from([None, initial_cells, initial_cells + 7])),
        "window_size": draw(st.sampled_from([4, 1, 6])),
        "learning_rate": draw(st.sampled_from([0.1, 0.5])),
        "match_sharpness": draw(st.sampled_from([8, 1, 20])),
        "forgetting": draw(st.sampled_from([0, 0.3, 1])),
    }


def probes(facts):
    """Return questions from `facts`, plus partial, mirrored, overlong, unknown and empty ones."""
    trained_questions = [fact[:-1] for fact in facts]
    first_question = trained_questions[0]
    return [
        *trained_questions[:8],
        (*first_question[-2::-1], first_question[-1]),
        first_question[:2],
        ("1", *first_question),
        ("new", "+", "1", "="),
        (),
    ]
