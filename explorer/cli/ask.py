"""Train on a file and answer questions."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from explorer.cli.options import add_run_options, build_recipe
from explorer.cli.output import escape_control_characters, print_csv, print_error
from explorer.cli.progress import track_questions, train_with_progress
from explorer.cli.run_loader import load_run
from reverie import Prediction, Reverie, ReverieError
from reverie.core.tokens import Tokens, format_tokens
from reverie.data import Run
from reverie.data.answering import build_answer_rows
from reverie.data.questions import QuestionMatcher, read_questions
from reverie.data.readers.dispatch import read_file_bytes
from reverie.data.readers.lines import ASKING_SIGNS
from reverie.data.readers.result import AmbiguousFileError, BadRowError
from reverie.inspect.abstentions import find_abstention

_MAX_REPORTED_QUESTIONS = 20
_MAX_REPORTED_TIES = 5


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `reverie ask` to `parser`."""
    add_run_options(parser)
    parser.add_argument(
        "windows", nargs="*", metavar="window", help='a question, such as "2 + 1 ="'
    )
    parser.add_argument("--questions", metavar="FILE", help="answer a file of questions, as CSV")
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object for each question"
    )


def run_command(options: Namespace) -> int:
    """Print the answer to each question in `options`, and return the exit code."""
    if bool(options.windows) == bool(options.questions):
        raise ReverieError('Give either a question, such as "2 + 1 =", or --questions FILE.')
    run = load_run(options).run
    model = train_with_progress(run)
    matcher = QuestionMatcher(run, model.templates)
    if options.questions:
        questions = _load_questions(options, run, matcher)
        with track_questions(len(questions)) as on_progress:
            headings, *rows = build_answer_rows(model, run.syllabus, questions, on_progress)
        if options.json:
            for row in rows:
                print(json.dumps(dict(zip(headings, row, strict=True)), separators=(",", ":")))
        else:
            print_csv([headings, *rows])
        _report_unmatched_questions(model, questions, matcher)
        return 0
    for window in options.windows:
        prediction = model.predict(matcher.complete_question(model.tokenise(window)))
        taught_answers = run.syllabus.get_taught_answers(prediction.question)
        if options.json:
            print(json.dumps(_serialize_prediction(prediction, taught_answers)))
        else:
            print(escape_control_characters(_format_prediction(prediction, taught_answers)))
        if prediction.unknown and prediction.basis != "derived":
            for hint in _list_unknown_token_hints(model, prediction):
                print_error(hint)
    return 0


def _load_questions(options: Namespace, run: Run, matcher: QuestionMatcher) -> list[Tokens]:
    """Return the unanswered questions in `options.questions`, or else those of its facts."""
    content, name = read_file_bytes(options.questions), Path(options.questions).name
    try:
        result = read_questions(content, name, run, matcher)
    except AmbiguousFileError, BadRowError:
        # Flags such as --sheet describe the first file, so they apply here only when needed.
        recipe = replace(build_recipe(options), complete=False)
        result = read_questions(content, name, run, matcher, recipe)
    for remark in result.warnings + result.notices:
        print_error(f"{result.name}: {remark}")
    if result.questions and result.facts:
        print_error(
            f"{result.name}: Skipped {len(result.facts):,} with an answer, "
            f"starting with {format_tokens(result.facts[0])}"
        )
    return result.questions or [fact[:-1] for fact in result.facts]


def _list_unknown_token_hints(model: Reverie, prediction: Prediction) -> list[str]:
    """Return one hint for the whole question if one applies, or else one per unknown token."""
    question = prediction.question
    if abstention := find_abstention(model, question):
        return [abstention.sentence]
    text = " ".join(question[:-1] if question[-1] in ASKING_SIGNS else question)
    if text and (variant := model.find_case_variant(text)):
        return [_format_hint(text, [variant])]
    return [_format_hint(token, model.suggest_tokens(token, 1)) for token in prediction.unknown]


def _format_hint(token: str, suggestions: Sequence[str]) -> str:
    hint = f"{format_tokens([token])} is in no taught fact."
    return f"{hint} Did you mean {format_tokens(suggestions)}?" if suggestions else hint


def _report_unmatched_questions(
    model: Reverie, questions: Sequence[Tokens], matcher: QuestionMatcher
) -> None:
    """List on standard error the `questions` that `matcher` rejects, up to a maximum count."""
    unmatched = [
        question for question in dict.fromkeys(questions) if not matcher.is_question(question)
    ]
    for question in unmatched[:_MAX_REPORTED_QUESTIONS]:
        if model.predict(question).is_unfinished:
            problem = "is unfinished; its answer is only the next token"
        else:
            problem = "matches no fact or template of the run"
        print_error(f"The question {format_tokens(question)} {problem}.")
    if (omitted_count := len(unmatched) - _MAX_REPORTED_QUESTIONS) > 0:
        print_error(f"{omitted_count:,} more are unfinished or match no fact or template.")


def _format_prediction(prediction: Prediction, taught_answers: Tokens) -> str:
    answer = "no answer" if prediction.token is None else format_tokens([prediction.token])
    details = f"{prediction.basis}"
    if prediction.tied:
        # The first tied token is the answer itself.
        details += f", tied with {format_tokens(prediction.tied[1 : 1 + _MAX_REPORTED_TIES])}"
    if prediction.is_unfinished:
        details += "; the question is unfinished"
    if len(taught_answers) > 1:
        details += f"; {len(taught_answers):,} taught answers: {format_tokens(taught_answers)}"
    return f"{answer} ({details})"


def _serialize_prediction(prediction: Prediction, taught_answers: Tokens) -> dict[str, object]:
    return {
        "question": prediction.question,
        "token": prediction.token,
        "basis": prediction.basis,
        "binding": prediction.binding,
        "tied": prediction.tied,
        "taught_answers": taught_answers,
        "unknown": prediction.unknown,
        "is_unfinished": prediction.is_unfinished,
        "scores": prediction.ranking,
        "derivation": [
            f"{format_tokens(fact)} {text}".strip() for text, fact, _ in prediction.get_derivation()
        ],
    }
