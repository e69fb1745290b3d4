"""A run: a fact set, its split and the settings, as one immutable value."""

from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached

from reverie.cells.registry import select_cell_types
from reverie.core.setting_specs import SETTING_SPECS
from reverie.core.settings import Settings
from reverie.core.tokens import Tokens
from reverie.core.vocabulary import encode_facts
from reverie.data.dataset_split import DatasetSplit, Edit
from reverie.data.fact_set import FactSet
from reverie.data.splits import FILE_KINDS, HeldOut
from reverie.discovery.laws.registry import select_laws
from reverie.errors import make_value_error
from reverie.model.reverie import Reverie
from reverie.model.scoring import Muted

# The cache is bounded by fact count, so it holds many small splits or one large split.
_SPLIT_CACHE_FACTS = 1_000_000
_MIN_SPLIT_WEIGHT = 5000
_MAX_SPLIT_WEIGHT = 600_000


@dataclass(frozen=True)
class Run:
    """Everything that determines a trained model. It is hashable, and an edit returns a new run."""

    fact_set: FactSet
    settings: Settings = field(default_factory=Settings)
    split: HeldOut = field(default_factory=HeldOut)
    epochs: int = 1
    edits: tuple[Edit, ...] = ()
    """Changes to the facts, applied in order after the split."""
    muted: frozenset[Muted] = frozenset()
    accepted: frozenset[Tokens] = frozenset()
    """Questions whose several answers are all correct, and so are not a contradiction."""

    def __post_init__(self) -> None:
        _validate_type("fact_set", self.fact_set, FactSet)
        _validate_type("settings", self.settings, Settings)
        _validate_type("split", self.split, HeldOut)
        object.__setattr__(self, "epochs", SETTING_SPECS["epochs"].validate(self.epochs))
        # `Settings` cannot check these names, because their registries are in a higher layer.
        if self.settings.extra_cell_types:
            select_cell_types(self.settings)
        if self.settings.extra_laws:
            select_laws(self.settings)

    @classmethod
    def of(cls, fact_set: FactSet, split: HeldOut | None = None, **settings: Any) -> Run:
        """Create a run that uses the templates fitted to a fact set.

        Args:
            fact_set: The facts.
            split: Which facts to hold out. The default is `fact_set.tests`, if there are any.
            **settings: The model's settings, as for `Reverie`.

        Returns:
            The run.

        Raises:
            ReverieError: If an argument has the wrong type, or a setting is unknown or invalid.
        """
        _validate_type("fact_set", fact_set, FactSet)
        fitted_settings = Settings(slot_template=fact_set.templates).with_changes(**settings)
        return cls(
            fact_set, fitted_settings, HeldOut.create_default(fact_set) if split is None else split
        )

    @classmethod
    def from_model(cls, model: Reverie, name: str = "Python model") -> Run:
        """Create the run that reproduces a model.

        Args:
            model: Supplies the training history, the settings and the muted cells.
            name: The name of the run's fact set.

        Returns:
            The run.
        """
        fact_set = FactSet.from_segments(name, model.history.iter_segments())
        return cls(fact_set, model.settings, muted=model.muted)

    @property
    def syllabus(self) -> DatasetSplit:
        """The taught and held-out facts. Runs that differ only in settings share this object."""
        return _get_cached_split(self.fact_set, self.split, self.edits)

    @property
    def steps(self) -> int:
        """The number of training tokens, over all epochs."""
        return self.syllabus.token_count * self.epochs

    def with_settings(self, **changes: Any) -> Run:
        """Return this run with `changes` applied. Templates keep their symmetry and rules."""
        settings = self.settings
        if "slot_template" in changes and "slot_binding_symmetric" not in changes:
            settings = settings.with_templates(changes.pop("slot_template"))
        return replace(self, settings=settings.with_changes(**changes))

    def with_fact(self, fact: Tokens) -> Run:
        """Return this run with `fact` taught last."""
        return self.with_edit(Edit(None, fact))

    def with_edit(self, edit: Edit) -> Run:
        """Return this run with `edit` applied after its other edits."""
        return replace(self, edits=(*self.edits, edit))

    def train(self) -> Reverie:
        """Train a new model on this run.

        Returns:
            The model, after all epochs.

        Raises:
            ReverieError: If the split does not apply to the fact set.
        """
        dataset, model = self.syllabus, Reverie(self.settings)
        model.muted = self.muted
        history = model.prepare_history_for_write(self.steps)
        if not dataset.text_segments:
            history.add_facts(encode_facts([dataset.taught]), self.epochs)
            return model
        for _ in range(self.epochs):
            start = 0
            for fact_offset, kind, tokens, closed in dataset.text_segments:
                history.add_facts(encode_facts([dataset.taught[start:fact_offset]]), 1)
                history.add_segment(tokens, kind, closed)
                start = fact_offset
            history.add_facts(encode_facts([dataset.taught[start:]]), 1)
        return model


def _validate_type(name: str, value: object, expected_type: type) -> None:
    if not isinstance(value, expected_type):
        raise make_value_error(name, f"an instance of {expected_type.__name__}", value)


def clear_split_cache() -> None:
    """Release the cached splits that nothing else references."""
    _get_cached_split.cache_clear()


def _get_cache_weight(dataset: DatasetSplit) -> int:
    fact_count = len(dataset.taught) + len(dataset.held_out)
    return min(max(fact_count, _MIN_SPLIT_WEIGHT), _MAX_SPLIT_WEIGHT)


@cached(LRUCache(_SPLIT_CACHE_FACTS, _get_cache_weight), lock=Lock())
def _get_cached_split(fact_set: FactSet, split: HeldOut, edits: tuple[Edit, ...]) -> DatasetSplit:
    return _build_split(fact_set, split, edits)


# The weak cache prevents a second copy of a split that was evicted but is still referenced.
@cached(WeakValueDictionary(), lock=Lock())
def _build_split(fact_set: FactSet, split: HeldOut, edits: tuple[Edit, ...]) -> DatasetSplit:
    segments, held_out_text = split.split_prose(fact_set)
    taught, held_out = split.split(fact_set)
    removed_count = len(fact_set.facts) - len(taught) if split.kind in FILE_KINDS else 0
    dataset = DatasetSplit(taught, held_out, segments, held_out_text, removed_count)
    return dataset.with_edits(edits, split.separates_questions)
