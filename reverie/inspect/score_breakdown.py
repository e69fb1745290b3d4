"""The votes that sum to a token's score."""

from typing import TYPE_CHECKING, NamedTuple

from reverie.cells.types import CellType
from reverie.core.tokens import clean_token
from reverie.discovery.law_cell import LawCell
from reverie.model.prediction import Prediction, Vote, build_votes_table

if TYPE_CHECKING:
    import pandas as pd


class Margin(NamedTuple):
    """The total votes of one cell type for the answer and for a rival token."""

    cell_type: CellType
    answer_votes: float
    rival_votes: float

    @property
    def lead(self) -> float:
        """The answer's advantage, which is negative if this type favours the rival."""
        return self.answer_votes - self.rival_votes


def why(prediction: Prediction, token: str | None = None) -> pd.DataFrame:
    """List each cell's vote for a token. The votes sum to the token's score.

    Args:
        prediction: The prediction to explain.
        token: The token whose votes to list. The default is the answer.

    Returns:
        The matching rows of `prediction.votes`, largest first, with the added column
        `arithmetic`, which writes each vote as a product.

    Raises:
        ReverieError: `token` is not a valid token.
    """
    votes = prediction.list_votes(prediction.token if token is None else clean_token(token))
    return build_votes_table(votes).assign(arithmetic=list(map(format_vote_product, votes)))


def why_not(prediction: Prediction, expected: str) -> pd.DataFrame:
    """Compare each cell type's votes for the answer with its votes for another token.

    Args:
        prediction: The prediction to explain.
        expected: The token that was expected instead of the answer.

    Returns:
        One row per voting type, by descending absolute lead: `cell_type`, its votes for the
        `answer` and for `expected`, and their difference, `lead`.

    Raises:
        ReverieError: `expected` is not a valid token.
    """
    import pandas as pd

    rows = [
        (str(margin.cell_type), margin.answer_votes, margin.rival_votes, margin.lead)
        for margin in compute_margins(prediction, clean_token(expected))
    ]
    return pd.DataFrame(rows, columns=["cell_type", "answer", "expected", "lead"])


def compute_margins(prediction: Prediction, rival: str) -> list[Margin]:
    """Return each voting type's margin over the token `rival`, by descending absolute lead."""
    margins = [
        Margin(cell_type, votes.get(prediction.token or "", 0.0), votes.get(rival, 0.0))
        for cell_type, votes in prediction.votes_by_type.items()
    ]
    return sorted(margins, key=lambda margin: -abs(margin.lead))


def format_vote_product(vote: Vote) -> str:
    """Return `vote` as "cells × activation × preference", omitting a cell count of 1."""
    product = f"{vote.activation:.4g} × {vote.preference:.4g}"
    return f"{vote.cells:,} × {product}" if vote.cells > 1 else product


def get_law_name(prediction: Prediction, vote: Vote) -> str | None:
    """Return the name of the law that cast `vote` in `prediction`, or None if no law did."""
    # At most one law of each template answers a question.
    for batch in prediction.vote_batches:
        voter = batch.activations.population
        if (
            isinstance(voter, LawCell)
            and len(batch.activations.row)
            and (voter.cell_type, voter.template) == (vote.cell_type, vote.template)
        ):
            return voter.law.name
    return None
