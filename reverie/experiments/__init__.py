"""Compares Reverie with baselines on fixed tasks, and sweeps its settings on any run."""

from reverie.experiments.sweeps import build_trial_run, sweep
from reverie.experiments.trials import experiment, summarise

__all__ = ["build_trial_run", "experiment", "summarise", "sweep"]
