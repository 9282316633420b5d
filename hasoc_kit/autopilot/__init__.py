"""The `auto` command: trains models within a time budget, combines them, and writes run files."""
