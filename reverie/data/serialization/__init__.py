"""The document format of a run, and the files, links and store that hold it."""
