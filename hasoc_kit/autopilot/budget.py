"""A time budget, as users write it."""

import math
import re

from hasoc_kit.util.errors import HasocError

_UNITS = {"s": 1, "m": 60, "h": 3600}
_PART = r"(\d+(?:\.\d+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:rs?|ours?)?)\s*"


def seconds_of(budget: str | float) -> float:
    """A number of seconds, or text such as `90s`, `30m` or `1h30m`."""
    seconds = 0.0 if isinstance(budget, str) else float(budget)
    if isinstance(budget, str) and re.fullmatch(f"(?:{_PART})+", text := budget.strip().lower()):
        seconds = sum(float(amount) * _UNITS["".join(unit)] for amount, *unit in re.findall(_PART, text))
    if not 0 < seconds < math.inf:
        raise HasocError(f"The budget {budget!r} is no length of time. Give it a unit, as in 90s, 30m or 2h.")
    return seconds
