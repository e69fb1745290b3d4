"""Every colour that charts and markup use, in the light and the dark theme."""

from dataclasses import dataclass
from functools import cache

from reverie import CellType
from reverie.cells.types import CELL_TYPES

# name: (light, dark). The cell types follow Okabe and Ito's palette for colour-blind readers.
_COLOURS = {
    "background": ("#ffffff", "#14141b"),
    "panel": ("#f6f6f9", "#1e1e28"),
    "foreground": ("#1d1d27", "#ececf3"),
    "muted": ("#5d5d6d", "#a6a6b8"),
    "line": ("#dcdce4", "#383846"),
    "free": ("#f1f1f5", "#252531"),
    "idle": ("#dadae2", "#4a4a5c"),
    "written": ("#d1225f", "#ff6f9f"),
    "alert": ("#a33a00", "#ffab7a"),
    "sensory": ("#3fa7e3", "#56b4e9"),
    "pair": ("#009e73", "#1fc496"),
    "trace": ("#6f6f7d", "#b4b4c2"),
    "context": ("#e69f00", "#f0b12b"),
    "slot": ("#6a3db8", "#b295f2"),
    "operator": ("#c2569a", "#e08bc0"),
    "vector": ("#d55e00", "#f0873c"),
    "composed": ("#8a7a00", "#d9c93f"),
    "recalled": ("#2c5c8a", "#2f6196"),
    "mirrored": ("#b4e2d0", "#8fd6bb"),
    "derived": ("#f5dc78", "#e9cb55"),
    "guessed": ("#e6e6ec", "#33333f"),
    "none": ("#f6f6f9", "#1d1d26"),
    "wrong": ("#f6b89a", "#ec9a72"),
    "more": ("#0072b2", "#56b4e9"),
    "less": ("#d55e00", "#f0873c"),
    "taught": ("#2c5c8a", "#7db3ea"),
    "held-out": ("#00805d", "#5fd6ae"),
}
_BY_NAME_OR_TYPE: dict[str | CellType, tuple[str, str]] = {
    kind: _COLOURS[str(kind)] for kind in CellType
}
_BY_NAME_OR_TYPE.update(_COLOURS.items())
# For a plug-in's cell type. These hues lie between those of the built-in types.
_EXTRA_COLOURS = (
    ("#b3261e", "#ff7b72"),
    ("#4f8a10", "#9bd650"),
    ("#2446c7", "#7c96ff"),
    ("#7d4e2d", "#c9a084"),
    ("#006b78", "#4fe0e8"),
    ("#a616b8", "#ee7cff"),
)


@dataclass(frozen=True)
class Theme:
    """The light or the dark palette. `theme[name]` is a colour in hexadecimal."""

    dark: bool = False

    def __getitem__(self, name: str | CellType) -> str:
        return _get_colours(name)[self.dark]

    def get_tint(self, name: str | CellType, strength: float) -> str:
        """Return the colour `name` mixed into the background, at `strength` from 0 to 1."""
        return _mix_colours(self["background"], self[name], strength)


LIGHT = Theme()


def build_css_variables() -> str:
    """Return the palette as CSS variables, such as `--rv-slot`, for both colour schemes."""
    rules = (f"--rv-{name}:light-dark({light},{dark})" for name, (light, dark) in _COLOURS.items())
    return f":root{{{';'.join(rules)}}}"


def get_css_colour(cell_type: CellType) -> str:
    """Return the colour of `cell_type` as a CSS value that follows the colour scheme."""
    if cell_type in _BY_NAME_OR_TYPE:
        return f"var(--rv-{cell_type})"
    # The stylesheet may be built before a plug-in is registered, so it has no variable for one.
    return "light-dark({},{})".format(*_get_colours(cell_type))


def _get_colours(name: str | CellType) -> tuple[str, str]:
    """Return the light and the dark colour. A plug-in's default depends only on its name."""
    if name in _BY_NAME_OR_TYPE or isinstance(name, str):
        return _BY_NAME_OR_TYPE[name]
    return CELL_TYPES.get(str(name)).colours or _EXTRA_COLOURS[name % len(_EXTRA_COLOURS)]


@cache
def _mix_colours(base: str, colour: str, strength: float) -> str:
    channels = zip(bytes.fromhex(base[1:]), bytes.fromhex(colour[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * strength) for a, b in channels).hex()
