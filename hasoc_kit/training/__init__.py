"""Cross-validation: the folds, the job, and the one loop that turns a job into a run."""
