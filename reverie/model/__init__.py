"""The `Reverie` class: the pool of cells, scoring, and predictions."""
