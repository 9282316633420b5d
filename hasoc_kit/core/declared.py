"""The base of every table in a task file."""

import msgspec


class Declared(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a task file. A `ValueError` in `__post_init__` is reported with the table's place."""
