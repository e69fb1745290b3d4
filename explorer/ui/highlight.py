"""Keys for linked hover. The player outlines whatever shares a key with the hovered element."""

import json
from typing import Literal

from reverie import CellType, Template
from reverie.core.tokens import Tokens, format_tokens

type HighlightKind = Literal["binding", "token"]


def make_highlight_key(kind: HighlightKind, value: str) -> str:
    """Return the key of `value`. For the binding of a template, use `make_binding_key`."""
    return f"{kind[0]}:{value}"


def make_cell_type_key(cell_type: CellType) -> str:
    """Return the key of `cell_type`. Its terminator keeps it from being a prefix of another."""
    return f"c:{cell_type};"


def make_binding_key(template: Template, binding: Tokens) -> str:
    """Return the key of `binding`. With `()`, it is the prefix of all the keys of `template`."""
    # `format_tokens` never puts a tab between tokens, so no prefix starts another.
    return make_highlight_key("binding", f"{template}\t{format_tokens(binding)}")


def encode_highlight_keys(*keys: str) -> str:
    """Return `keys` as the value of a `data-highlight` attribute."""
    return json.dumps(keys, ensure_ascii=False)
