"""What each action does to a session."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from explorer.runtime import workspace as rules
from explorer.session.lesson_actions import dispatch_lesson_action
from explorer.ui import actions
from explorer.ui.state import UiState
from reverie.data import Change, built_in
from reverie.data.readers.lines import parse_fact
from reverie.model.word_joining import join_unknown_words

if TYPE_CHECKING:
    from explorer.session.session import Session


def apply_action(session: Session, action: actions.Action) -> None:
    """Apply `action` to `session`. Hosts call `Session.dispatch`, which also drops duplicates.

    Raises:
        ReverieError: If the action is invalid. Nothing is changed.
    """
    workspace, run = session.workspace, session.run
    match action:
        case actions.ApplyChange(change):
            session.set_run(Change.from_dict(change).apply(run))
        case actions.ChangeSettings(settings):
            session.set_run(Change(settings=settings).apply(run))
        case actions.SetSymmetry(templates):
            session.commit(rules.set_symmetry(workspace, templates))
        case actions.SetBindingRule(name):
            session.commit(rules.set_binding_rule(workspace, name))
        case actions.SetTemplate(index, text):
            session.commit(rules.set_template(workspace, index, text))
        case actions.SetDiscovery(names):
            session.commit(rules.set_discovery(workspace, names))
        case actions.SetSplit(changes):
            session.commit(rules.set_split(workspace, replace(run.split, **changes)))
        case actions.SelectBuiltIn(name, arguments):
            session.commit(rules.select_facts(workspace, built_in(name, *arguments)))
        case actions.SelectOwnRun(key) if key in session.own_runs.entries:
            previous = session.own_runs.load(key)
            selected = rules.select_facts(workspace, previous.fact_set, previous)
            session.commit(selected, replaces_facts=True)
        case actions.UseFacts(fact_set):
            session.commit(rules.select_facts(workspace, fact_set), replaces_facts=True)
        case actions.AddFacts(name, facts):
            session.commit(rules.add_facts(workspace, name, facts))
        case actions.HoldOutFacts(facts):
            session.commit(rules.hold_out_facts(workspace, facts))
        case actions.TeachFact(text) if text.strip():
            model = session.trained_run.model
            fact = parse_fact(text, model.multiword_tokens)
            if question := join_unknown_words(model, fact[:-1]):
                fact = (*question, fact[-1])
            session.set_run(run.with_fact(fact))
            window = session.trained_run.format_window(fact[:-1])
            session.push_state(math.inf, {UiState.window.key: window})
        case actions.SetEdits(edits):
            session.set_run(replace(run, edits=edits))
        case actions.Unmute():
            session.set_run(replace(run, muted=frozenset()))
        case actions.OpenRun(saved):
            session.open(saved)
        case actions.ReplaceRun(replacement, fields):
            session.set_run(replacement)
            session.push_state(math.inf, fields)
        case actions.SetFields(fields):
            session.push_state(None, fields)
        case actions.Navigate(page):
            session.page = page
        case actions.Undo():
            session.restore(session.history.undo_stack, session.history.redo_stack)
        case actions.Redo():
            session.restore(session.history.redo_stack, session.history.undo_stack)
        case actions.LessonAction():
            dispatch_lesson_action(session, action)
