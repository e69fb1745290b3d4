"""The Data page: importing facts, and editing those of the run."""
