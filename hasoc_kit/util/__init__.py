"""Plumbing that knows nothing of hate speech: errors, files, the workspace, progress and downloads."""
