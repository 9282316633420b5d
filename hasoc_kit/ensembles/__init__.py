"""Combining runs: stacking, and offsets for the decisions."""
