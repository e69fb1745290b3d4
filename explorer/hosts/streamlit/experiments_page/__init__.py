"""The Experiments page: the fixed tasks, and sweeps of the session's run."""
