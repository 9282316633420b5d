"""A hash of a model's source code, so that a run is not reused once the code that trained it has changed."""

import re
from functools import cache
from pathlib import Path

from hasoc_kit.models import MODELS
from hasoc_kit.util.files import digest

PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"from hasoc_kit\.((?:models|embeddings|core\.text|core\.targets)[\w.]*) import (\w*)")


@cache
def code_hash(model: str) -> str:
    """Covers the model's module and all that it imports from models/ and embeddings/, with the tokeniser."""
    sources, waiting = dict[str, str](), [f"models.{MODELS[model].partition(':')[0]}"]
    while waiting:
        stem = PACKAGE.joinpath(*(module := waiting.pop()).split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if module not in sources and path.is_file():
            sources[module] = path.read_text(encoding="utf-8")
            waiting += [each for home, name in _IMPORT.findall(sources[module]) for each in (home, f"{home}.{name}")]
    return digest(sources)
