"""Run files: writing, validating, scoring and comparing them, and reading predictions that were made elsewhere."""

from hasoc_kit.submission.formats import can_write, run_file_name, subtasks_in_file, suits
from hasoc_kit.submission.outside import read_outside_predictions
from hasoc_kit.submission.probabilities import Chunk, write_probabilities
from hasoc_kit.submission.scoring import compare_files, score_file
from hasoc_kit.submission.tables import format_of, write_table
from hasoc_kit.submission.validator import validate
from hasoc_kit.submission.writer import write_run_file, zip_run_files

__all__ = [
    "Chunk",
    "can_write",
    "compare_files",
    "format_of",
    "read_outside_predictions",
    "run_file_name",
    "score_file",
    "subtasks_in_file",
    "suits",
    "validate",
    "write_probabilities",
    "write_run_file",
    "write_table",
    "zip_run_files",
]
