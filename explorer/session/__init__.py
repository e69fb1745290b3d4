"""One user's run, undo history and position, behind an interface that every host uses."""
