"""A small transformer baseline. It needs PyTorch, which is an optional dependency."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from reverie.core.tokens import Tokens
from reverie.experiments.learners import BASELINE_WINDOW_SIZE

_MAX_VOCABULARY_SIZE = 512
_PADDING_ID = 0
_HEAD_COUNT = 4
_BATCH_SIZE = 256
# A training set with fewer facts gets proportionally fewer steps.
_MIN_FACTS_FOR_ALL_STEPS = 20
# The model underfits prose, so it needs little regularization there.
_TEXT_WEIGHT_DECAY = 0.01


class Hyperparameters(NamedTuple):
    """The model's width and the settings of AdamW."""

    width: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 3.0
    step_count: int = 1500


class _Network(nn.Module):
    """One transformer block. Only the last position is decoded, so it is the only query."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(_MAX_VOCABULARY_SIZE, width)
        nn.init.normal_(self.token_embedding.weight, std=width**-0.5)
        self.position_embedding = nn.Parameter(
            torch.randn(BASELINE_WINDOW_SIZE, width) * width**-0.5
        )
        self.attention = nn.MultiheadAttention(width, _HEAD_COUNT, batch_first=True)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.output = nn.Linear(width, _MAX_VOCABULARY_SIZE)

    def forward(self, windows: Tensor, vocabulary_size: int) -> Tensor:
        """Return the logits of the first `vocabulary_size` token ids for each of `windows`."""
        embedded = self.token_embedding(windows) + self.position_embedding
        hidden = (
            embedded[:, -1]
            + self.attention(embedded[:, -1:], embedded, embedded, need_weights=False)[0][:, 0]
        )
        return nn.functional.linear(
            hidden + self.feed_forward(hidden),
            self.output.weight[:vocabulary_size],
            self.output.bias[:vocabulary_size],
        )


class Transformer:
    """A `Learner` whose initial weights and minibatches are determined by `seed`."""

    def __init__(self, seed: int, hyperparameters: Hyperparameters | None = None) -> None:
        self._hyperparameters = hyperparameters or Hyperparameters()
        self._token_ids = {"": _PADDING_ID}
        self._rng = torch.Generator().manual_seed(seed)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self._network = _Network(self._hyperparameters.width)

    def train(self, facts: Sequence[Sequence[str]]) -> None:
        self._fit_network(facts, self._hyperparameters.weight_decay)

    def train_text(self, text: str) -> None:
        ngrams = [
            text[start : start + BASELINE_WINDOW_SIZE + 1]
            for start in range(len(text) - BASELINE_WINDOW_SIZE)
        ]
        self._fit_network(ngrams, _TEXT_WEIGHT_DECAY)

    def predict_answers(self, questions: Sequence[Tokens]) -> list[str]:
        vocabulary = list(self._token_ids)
        with torch.no_grad():
            logits = self._network(self._encode_windows(questions), len(vocabulary))
        return [vocabulary[token_id] for token_id in logits.argmax(dim=1).tolist()]

    def _fit_network(self, facts: Sequence[Sequence[str]], weight_decay: float) -> None:
        if not facts:
            return
        for token in dict.fromkeys(token for fact in facts for token in fact):
            if len(self._token_ids) < _MAX_VOCABULARY_SIZE:
                self._token_ids.setdefault(token, len(self._token_ids))
        windows = self._encode_windows([fact[:-1] for fact in facts])
        targets = torch.tensor([self._token_ids.get(fact[-1], _PADDING_ID) for fact in facts])
        learning_rate = self._hyperparameters.learning_rate
        max_steps = self._hyperparameters.step_count
        step_count = max(1, min(max_steps, max_steps * len(facts) // _MIN_FACTS_FOR_ALL_STEPS))
        optimizer = torch.optim.AdamW(
            self._network.parameters(),
            learning_rate,
            betas=(0.9, 0.98),
            weight_decay=weight_decay,
            fused=True,
        )
        for step in range(step_count):
            # Linear warm-up for 10 steps, and linear decay over the last tenth of the steps.
            rate_factor = min(1, (step + 1) / 10, 10 * (1 - step / step_count))
            optimizer.param_groups[0]["lr"] = learning_rate * rate_factor
            batch: Tensor | slice = slice(None)
            if len(facts) > 2 * _BATCH_SIZE:
                batch = torch.randint(len(facts), (_BATCH_SIZE,), generator=self._rng)
            logits = self._network(windows[batch], len(self._token_ids))
            loss = nn.functional.cross_entropy(logits, targets[batch])
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()

    def _encode_windows(self, questions: Sequence[Sequence[str]]) -> Tensor:
        """Return the ids of each question's last `BASELINE_WINDOW_SIZE` tokens, left-padded."""
        padding = [_PADDING_ID] * BASELINE_WINDOW_SIZE
        rows = [
            padding + [self._token_ids.get(token, _PADDING_ID) for token in question]
            for question in questions
        ]
        return torch.tensor([row[-BASELINE_WINDOW_SIZE:] for row in rows])
