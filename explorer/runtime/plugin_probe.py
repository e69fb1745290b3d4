"""Calls a run's plug-ins before a session switches to it, so that a failure rejects the edit."""

from explorer.runtime.trained_run import CURVE_SAMPLE, TrainedRun


def probe_plugins(trained_run: TrainedRun) -> None:
    """Predict a sample of the questions of `trained_run`, if its settings name a plug-in.

    A model trains its cells and fits its laws on first use, so building it calls no plug-in.

    Raises:
        PluginError: If a plug-in raises an exception or returns an invalid value.
    """
    run = trained_run.run
    if run.settings.plugin_names:
        taught, held_out = trained_run.syllabus.sample_questions(CURVE_SAMPLE)
        trained_run.model.predict_batch([*taught, *held_out, run.fact_set.example])
