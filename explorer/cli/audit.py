"""List the facts of a file that are probably wrong, and those that are probably missing."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from explorer.cli.options import add_run_options
from explorer.cli.output import escape_control_characters, print_error
from explorer.cli.progress import train_with_progress
from explorer.cli.run_loader import load_run
from reverie import ReverieError
from reverie.core.tokens import format_tokens
from reverie.inspect.audit import Audit, audit_model
from reverie.inspect.fact_index import IndexedFact


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie audit` to `parser`."""
    add_run_options(parser)
    parser.add_argument("--json", action="store_true")


def run_command(options: Namespace) -> int:
    """Print the audit of the run in `options`, and return the exit code.

    Raises ReverieError if the run teaches no facts.
    """
    run = load_run(options).run
    if not run.syllabus.taught:
        reason = "is prose" if run.fact_set.is_prose else "teaches none"
        raise ReverieError(f"An audit needs taught facts, but this run {reason}.")
    audit = audit_model(train_with_progress(run))
    if options.json:
        print(json.dumps(_serialize_audit(audit)))
    else:
        print(escape_control_characters("\n".join(_iter_report_lines(audit))))
    for omission in audit.omissions:
        print_error(omission)
    return 0


def _iter_report_lines(audit: Audit) -> Iterator[str]:
    yield f"probably wrong: {len(audit.suspects):,}"
    for rank, suspect in enumerate(audit.suspects, 1):
        yield f"{rank:4}. {format_tokens(suspect.fact)}"
        yield f"      {suspect.evidence}"
        for fact in _format_facts(suspect.conflicting_facts):
            yield f"      conflicts with: {fact}"
        if suspect.suggestion:
            yield f"      replace with: {format_tokens(suspect.suggestion)}"
        for fact in _format_facts(suspect.supporting_facts):
            yield f"      from: {fact}"
    yield f"probably missing: {len(audit.missing):,}"
    for rank, missing in enumerate(audit.missing, 1):
        yield f"{rank:4}. {format_tokens(missing.fact)}"
        yield f"      {missing.evidence}"
        for fact in _format_facts(missing.supporting_facts):
            yield f"      from: {fact}"


def _serialize_audit(audit: Audit) -> dict[str, Any]:
    return {
        "wrong": [
            {
                "step": suspect.step,
                "fact": format_tokens(suspect.fact),
                "suggestion": suspect.suggestion and format_tokens(suspect.suggestion),
                "replaces": suspect.is_replacement,
                "evidence": suspect.evidence,
                "conflicting_facts": _format_facts(suspect.conflicting_facts),
                "supporting_facts": _format_facts(suspect.supporting_facts),
            }
            for suspect in audit.suspects
        ],
        "missing": [
            {
                "fact": format_tokens(missing.fact),
                "evidence": missing.evidence,
                "supporting_facts": _format_facts(missing.supporting_facts),
            }
            for missing in audit.missing
        ],
        "omissions": audit.omissions,
    }


def _format_facts(entries: Iterable[IndexedFact]) -> list[str]:
    return [format_tokens(entry.fact) for entry in entries]
