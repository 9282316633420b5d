"""Reading, storing and checking the organisers' files."""
