"""From a file's bytes to its rows. Knows nothing of tasks."""
