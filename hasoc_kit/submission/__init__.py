"""Run files: writing, validating and scoring."""

from hasoc_kit.submission.formats import can_write, run_file_name
from hasoc_kit.submission.scoring import score_file
from hasoc_kit.submission.validator import validate
from hasoc_kit.submission.writer import write_run_file, zip_run_files

__all__ = ["can_write", "run_file_name", "score_file", "validate", "write_run_file", "zip_run_files"]
