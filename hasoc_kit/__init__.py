"""Train, compare and submit hate-speech classifiers for HASOC-style shared tasks."""

__version__ = "0.1.0"
