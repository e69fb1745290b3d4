"""The app's fonts, which the pages are laid out for. They come from the Streamlit package."""

from importlib.metadata import distribution
from pathlib import Path

from reverie import ReverieError

_FONT_DIRECTORY = "streamlit/static/static/media"
_FILE_PATTERNS = {
    "Source Sans": "SourceSansVF-Upright*.woff2",
    "Source Code Pro": "SourceCodeVF-Upright*.woff2",
}


def read_fonts() -> dict[str, bytes]:
    """Return each font's WOFF2 file by family. Raises ReverieError if Streamlit lacks one."""
    streamlit = distribution("streamlit")
    directory = Path(str(streamlit.locate_file(_FONT_DIRECTORY)))
    fonts = {}
    for family, pattern in _FILE_PATTERNS.items():
        path = next(directory.glob(pattern), None)
        if path is None:
            raise ReverieError(
                f"Streamlit {streamlit.version} has no font file {pattern}. "
                "Install the version in constraints.txt."
            )
        fonts[family] = path.read_bytes()
    return fonts


def render_font_face(family: str, url: str) -> str:
    """Return the CSS rule that loads the variable font `family` from `url`."""
    return (
        f'@font-face{{font-family:"{family}";font-weight:200 900;font-display:swap;src:url({url})}}'
    )
