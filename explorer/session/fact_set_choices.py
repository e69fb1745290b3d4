"""The list from which a user chooses a fact set."""

from collections.abc import Container
from functools import cache
from itertools import chain, count

from explorer.session.own_runs import describe_run, has_own_facts
from explorer.session.session import Session
from explorer.ui.actions import Action, SelectBuiltIn, SelectOwnRun, SetFields
from reverie.data import built_in
from reverie.data.catalogue import BUILT_IN


def list_fact_set_choices(session: Session) -> tuple[dict[str, Action], str]:
    """Return the action for each label in the list, and the label of the current fact set."""
    run, titles = session.run, _get_built_in_titles()
    current = describe_run(run) if has_own_facts(run) else None
    entries = [*session.own_runs.entries.values(), *filter(None, [current])]
    # An edited built-in set replaces the original, so that going back to it loses nothing.
    edited = {entry.origin for entry in entries} - {None if current else run.fact_set.origin}
    choices: dict[str, Action] = {
        title: SelectBuiltIn(name) for title, name in titles.items() if (name,) not in edited
    }
    current_label = run.fact_set.name
    for entry in entries:
        label = _choose_label(entry.name, choices.keys() | titles.keys())
        choices[label] = SelectOwnRun(entry.key)
        if entry is current:
            current_label = label
    # A run file can give a built-in set any name.
    choices.setdefault(current_label, SetFields({}))
    return choices, current_label


@cache
def _get_built_in_titles() -> dict[str, str]:
    return {built_in(name).name: name for name in BUILT_IN}


def _choose_label(name: str, used_labels: Container[str]) -> str:
    numbered = (f"{name} (yours, {number})" for number in count(2))
    return next(
        label for label in chain([name, f"{name} (yours)"], numbered) if label not in used_labels
    )
