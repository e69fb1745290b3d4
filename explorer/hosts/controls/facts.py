"""The controls that choose, hold out and teach facts, and Undo and Redo."""

import math

from explorer.hosts.controls.elements import (
    Button,
    Element,
    Message,
    Note,
    NumberInput,
    Row,
    Select,
    TextForm,
)
from explorer.panels.setting_notes import describe_edits, describe_split
from explorer.session.fact_set_choices import list_fact_set_choices
from explorer.session.session import Session
from explorer.ui.actions import Navigate, Redo, SelectBuiltIn, SetEdits, SetSplit, TeachFact, Undo
from explorer.ui.html import truncate
from reverie.core.tokens import format_tokens
from reverie.data.catalogue import MAX_CLOCK_SIZE
from reverie.data.splits import MAX_SEED

FACTS_TITLE = "Facts"
UPLOAD_LABEL = "Or open a file of facts"
_TEACH_KEY = "teach"


def declare_lesson_return(session: Session) -> list[Element]:
    """Return the button that leads back to the open lesson, if there is one."""
    if not session.state.lesson_name:
        return []
    return [Button("lesson", "← Back to the lesson", Navigate("lessons"))]


def declare_history_buttons(session: Session) -> list[Button]:
    """Return Undo and Redo."""
    return [
        Button(label, label, action, is_borderless=True, is_disabled=not stack)
        for label, action, stack in (
            ("Undo", Undo(), session.history.undo_stack),
            ("Redo", Redo(), session.history.redo_stack),
        )
    ]


def declare_session_error(session: Session) -> list[Element]:
    """Return the error of the player's latest action, or else that of Undo or Redo."""
    if session.error:
        return [Message(session.error, "error")]
    return [Note(error_keys=("Undo", "Redo"))]


def declare_fact_set(session: Session) -> list[Element]:
    """Return the list of fact sets, and the size of a clock."""
    fact_set = session.run.fact_set
    choices, label = list_fact_set_choices(session)
    options = {choice: choice for choice in choices}
    elements: list[Element] = [
        Select("fact set", "Fact set", label, choices.__getitem__, options=options)
    ]
    if fact_set.origin[:1] == ("clock_addition",):
        elements.append(
            NumberInput(
                "clock size",
                "Clock size",
                math.isqrt(len(fact_set.facts)),
                lambda size: SelectBuiltIn("clock_addition", (size,)),
                minimum=2,
                maximum=MAX_CLOCK_SIZE,
            )
        )
    return elements


def declare_split(session: Session) -> list[Element]:
    """Return the controls that choose the held-out facts."""
    split, fact_set = session.run.split, session.run.fact_set
    labels = split.list_choices(fact_set)
    if fact_set.is_prose:
        labels["share"] = "The end of the text"
    kind = Select(
        "held out kind", "Held out", split.kind, lambda new: SetSplit({"kind": new}), options=labels
    )
    numbers: list[Element] = []
    if split.kind == "share":
        numbers.append(
            NumberInput(
                "held out share",
                "Percent",
                round(split.share * 100),
                lambda percent: SetSplit({"share": percent / 100}),
                minimum=0,
                maximum=100,
                step=5,
            )
        )
    if split.uses_seed(fact_set):
        numbers.append(
            NumberInput(
                "held out seed",
                "Seed",
                split.seed,
                lambda seed: SetSplit({"seed": seed}),
                minimum=0,
                maximum=MAX_SEED,
            )
        )
    note = Note(describe_split(session.run), ("held out", "fact set", "clock size"))
    return [kind, Row(numbers), note] if numbers else [kind, note]


def declare_teach_form(session: Session) -> TextForm:
    """Return the box that teaches a fact. Its placeholder has the form of the run's facts."""
    run = session.run
    if run.fact_set.origin == ("addition",):
        placeholder = "7 + 1 = 8"
    elif taught := run.syllabus.taught:
        # A held-out fact would reveal its answer.
        placeholder = truncate(format_tokens(taught[0]))
    else:
        placeholder = "cat says meow"
    return TextForm(
        _TEACH_KEY, "Teach a fact", "", TeachFact, placeholder=placeholder, submit_label="Teach"
    )


def declare_edits(session: Session) -> list[Element]:
    """Return the note under the Teach box, and the button that discards the edits."""
    run = session.run
    elements: list[Element] = [Note(describe_edits(run.edits), (_TEACH_KEY, "discard edits"))]
    if run.edits and run.fact_set.origin:
        elements.append(
            Button("discard edits", "Discard my edits", SetEdits(()), is_borderless=True)
        )
    return elements
