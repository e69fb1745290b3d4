"""The flags that subcommands share: the input file, its reader options and the model's settings."""

import shlex
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from reverie import AUTO
from reverie.core.binding_rules import BINDING_RULES
from reverie.core.setting_specs import SETTING_SPECS, SettingError, SettingSpec
from reverie.data import Recipe
from reverie.data.readers.options import DELIMITERS, ROLES, SHAPES

_FLAG_ALIASES = {
    "slot_template": ("--template",),
    "slot_binding_symmetric": ("--symmetric",),
    "slot_binding_rule": ("--binding-rule",),
}
_DELIMITERS_BY_NAME = {"tab": "\t", "space": " "}


def add_run_options(parser: ArgumentParser, is_file_optional: bool = False) -> None:
    """Add the `file` argument, the model's flags and the reader's flags to `parser`."""
    parser.add_argument(
        "file",
        nargs="?" if is_file_optional else None,
        help="a file of facts, a saved run, or a link from Share",
    )
    _add_model_flags(parser)
    _add_reader_flags(parser)


def get_setting_changes(options: Namespace) -> dict[str, Any]:
    """Return the value of each setting, including `epochs`, whose flag is given in `options`."""
    changes = {name: value for name, value in vars(options).items() if name in SETTING_SPECS}
    if changes.get("slot_template") == [AUTO]:
        changes["slot_template"] = AUTO
    return changes


def build_recipe(options: Namespace) -> Recipe:
    """Return the reader options in `options`. Raises ReverieError if they are invalid."""
    return Recipe(
        shape=options.shape,
        encoding=options.encoding,
        delimiter=options.delimiter,
        sheet=options.sheet,
        skip=options.skip,
        header=options.header,
        columns=options.columns,
        operator=options.operator,
        row_labels=options.row_labels,
        decimal_comma=options.decimal_comma,
        pairs=options.pairs,
        complete=options.complete,
        skip_bad_rows=options.skip_bad_rows,
    )


def format_reader_flags(recipe_fields: Mapping[str, Any]) -> str:
    """Return the flags that set `recipe_fields`, quoted for a POSIX shell."""
    delimiter_names = {delimiter: name for name, delimiter in _DELIMITERS_BY_NAME.items()}
    flags = []
    for name, value in recipe_fields.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            flags.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            text = ",".join(value) if name == "columns" else str(value)
            if name == "delimiter":
                text = delimiter_names.get(text, text)
            flags.append(f"--{flag}={shlex.quote(text)}")
    return " ".join(flags)


def has_run_options(options: Namespace) -> bool:
    """Return whether `options` has a flag that changes the settings or the split."""
    has_split_flag = options.held_out is not None or options.seed is not None
    return has_split_flag or options.discover or bool(get_setting_changes(options))


def has_reader_options(options: Namespace) -> bool:
    """Return whether `options` has a reader flag other than --encoding."""
    return replace(build_recipe(options), encoding=None) != Recipe()


def _add_model_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    for name, spec in SETTING_SPECS.items():
        flags = (f"--{name.replace('_', '-')}", *_FLAG_ALIASES.get(name, ()))
        # An omitted flag sets no attribute, because None is a valid value of --max-cells.
        group.add_argument(*flags, dest=name, default=SUPPRESS, **_build_flag_arguments(spec))
    group.add_argument(
        "--discover", action="store_true", help="find templates, symmetry and laws in the facts"
    )
    group.add_argument(
        "--held-out", metavar="WHAT", help="none, mirrors, a share such as 0.25, or a second file"
    )
    group.add_argument(
        "--seed", type=int, metavar="N", help="of the held-out share (default: the run's, or 0)"
    )


def _build_flag_arguments(spec: SettingSpec) -> dict[str, Any]:
    """Return the keyword arguments of `add_argument` for the flag of `spec`."""
    help_text = spec.help.replace("%", "%%")
    if spec.kind == "templates":
        help_text += " Repeat for several (default: fitted to the facts)."
        return {"action": "append", "metavar": "TEMPLATE", "help": help_text}
    if spec.kind == "rule":
        help_text += (
            f" NAME is {', '.join(BINDING_RULES.get_built_in_names())} or a plug-in's rule."
            " For single templates, give 'TEMPLATE: NAME; TEMPLATE: NAME'."
        )
        return {"type": partial(_parse_setting, spec), "metavar": "NAME", "help": help_text}
    if spec.kind == "names":
        return {"type": partial(_parse_setting, spec), "metavar": "NAME,...", "help": help_text}
    if spec.is_numeric:
        return {"type": partial(_parse_setting, spec), "metavar": "N", "help": help_text}
    return {"action": BooleanOptionalAction, "help": help_text}


def _parse_setting(spec: SettingSpec, text: str) -> Any:
    try:
        return spec.parse(text)
    except SettingError as error:
        raise ArgumentTypeError(error.problem) from None


def _add_reader_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file (default: proposed from the file)")
    group.add_argument("--shape", choices=SHAPES)
    group.add_argument("--encoding")
    group.add_argument(
        "--delimiter",
        type=lambda text: _DELIMITERS_BY_NAME.get(text, text),
        choices=DELIMITERS,
        metavar="{, ; | tab space}",
    )
    group.add_argument("--sheet")
    group.add_argument("--skip", type=int, metavar="N", help="title lines to skip")
    group.add_argument(
        "--columns", type=lambda text: text.split(","), metavar="ROLE,...", help=", ".join(ROLES)
    )
    group.add_argument("--operator", help="the token between the operands")
    for flag in ("--header", "--row-labels", "--decimal-comma"):
        group.add_argument(flag, action=BooleanOptionalAction)
    group.add_argument(
        "--pairs",
        action=BooleanOptionalAction,
        default=False,
        help="read triples as pairs answered yes",
    )
    group.add_argument("--complete", action="store_true", help="teach unlisted pairs as no")
    group.add_argument("--skip-bad-rows", action="store_true")
