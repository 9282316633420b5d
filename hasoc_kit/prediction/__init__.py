"""Using stored runs: choosing one, labelling posts, explaining labels, and comparing scores."""
