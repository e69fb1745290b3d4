"""The player: the browser code that paints frames and forwards clicks, for every host."""
