"""Stored runs. No other package knows the names of the files in a run's folder."""
