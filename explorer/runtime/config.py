"""The options that a host is started with."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reverie.data import Saved


@dataclass(frozen=True)
class ServerConfig:
    """Options and limits that apply to every session."""

    initial_run: Saved | None = None
    """The run that every session starts from, instead of the default one."""
    questions_file: tuple[str, bytes] | None = None
    """The name and content of a file of questions, which opens on the Data page."""
    lessons: Mapping[str, str] = field(default_factory=dict)
    """The source of each lesson given with --lesson, by name."""
    max_tokens: int = 10_000_000
    """The longest run that is trained, over all epochs."""
    max_shared_tokens: int | None = None
    """On a shared server, the maximum total length of all sessions' large runs."""
    public_url: str = ""
    """The address of a shared server. Links use it even if the user browses at localhost."""
