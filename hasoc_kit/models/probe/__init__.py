"""A linear classifier on what a frozen pretrained model says about a post."""
