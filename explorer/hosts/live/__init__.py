"""The app in a child process, following a model that the parent process trains."""
