"""What differs between the hosts that show the shell."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class HostProfile:
    """The features that a host lacks, and the sentences that explain each."""

    unavailable_pages: Mapping[str, str]
    """The explanation that replaces each page that only the Streamlit app has, by name."""
    transfer_advice: str
    """How to move the run to the app. It follows each explanation."""
    table_upload_error: str
    """Why an uploaded table is rejected. It follows the name of the file."""
    unsupported_suffixes: tuple[str, ...] = ()
    """The formats that the Save dialog disables."""
    app_address: str = ""
    """The address in the links of the Share dialog. If it is empty, they use that of the tab."""
    share_note: str = ""
    """Shown at the top of the Share dialog."""


SITE_PROFILE = HostProfile(
    unavailable_pages={
        "experiments": (
            "Experiments need the installed app, because they train many models at once."
        ),
        "data": (
            "Importing tables needs the installed app. Here you can teach facts one at a time, "
            "or upload a text file with one fact on each line."
        ),
    },
    transfer_advice="To move a run between this site and the app, use Save and Open.",
    table_upload_error=(
        "needs the installed app, which can preview and import tables and text. "
        "This site opens run files, and plain lists with one fact on each line."
    ),
    # The offline page embeds plotly.js, which the site's Python cannot read.
    unsupported_suffixes=(".html",),
)
