"""The types that every layer shares: tasks, posts, targets, recipes, tokens and predictions."""
