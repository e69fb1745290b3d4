"""Size limits for input files."""

from reverie.errors import ReverieError

MAX_FILE_BYTES = 50_000_000
MAX_FACTS = 1_000_000
MAX_DISTINCT_TOKENS = 200_000
MAX_COLUMNS = 2_000
MAX_SHEET_CELLS = 10_000_000


def check_bytes(size: int, condition: str = "") -> None:
    """Raise ReverieError if `size` exceeds `MAX_FILE_BYTES`. `condition` ends the message."""
    if size > MAX_FILE_BYTES:
        raise ReverieError(
            f"The file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB{condition}."
        )


def check_facts(count: int) -> None:
    """Raise ReverieError if `count` exceeds `MAX_FACTS`."""
    if count > MAX_FACTS:
        raise ReverieError(f"There are more than the limit of {MAX_FACTS:,} facts.")


def check_tokens(count: int) -> None:
    """Raise ReverieError if `count` exceeds `MAX_DISTINCT_TOKENS`."""
    if count > MAX_DISTINCT_TOKENS:
        raise ReverieError(
            f"There are more than the limit of {MAX_DISTINCT_TOKENS:,} distinct tokens."
        )
