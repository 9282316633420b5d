"""The pretrained models that defaults are chosen from, as data. docs/encoders.md shows the list."""

from dataclasses import dataclass, field
from typing import Any

MULTILINGUAL = "multilingual"
PAPER_ENCODER = "google-bert/bert-base-cased"


@dataclass(frozen=True)
class ListedModel:
    name: str
    """On the Hugging Face hub."""
    languages: tuple[str, ...]
    """Language codes. A MULTILINGUAL model is offered for every language."""
    licence: str
    download_bytes: int
    """Of its weights."""
    trained_on: str
    labelled: bool = False
    """Whether it was tuned on labelled data, which closed tracks forbid."""
    may_have_seen: tuple[str, ...] = ()
    """Editions whose labelled posts may be in its training data. It is never used on those."""
    for_gpu: bool = False
    """Whether it is too large to be a default on a CPU."""
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What suits it, by the name of a recipe of `edal` or `probe`. The user's own settings come on top."""

    @property
    def multilingual(self) -> bool:
        return MULTILINGUAL in self.languages


_ROBERTA_DATA = "160 GB of unlabelled text: BookCorpus, English Wikipedia, CC-News, OpenWebText and Stories"
_XLM_DATA = "2.5 TB of unlabelled, filtered CommonCrawl text in 100 languages"
_LARGE = {"fast": {"frozen": 0.25, "depth": 1, "lr": 3e-4}, "full": {"lr": 1e-5}, "default": {"frozen": 0.25}}

# Best first. Each model's card is the source of its facts.
PRETRAINED = [
    ListedModel(
        "unitary/toxic-bert",
        ("en",),
        "Apache-2.0",
        437_975_136,
        "BERT, tuned on Wikipedia comments labelled for toxicity (Jigsaw 2018)",
        labelled=True,
        settings={"fast": {"frozen": 0.67, "depth": 0.83}, "default": {"frozen": 0.67}},
    ),
    ListedModel(
        "FacebookAI/roberta-large", ("en",), "MIT", 1_421_700_479, _ROBERTA_DATA, for_gpu=True, settings=_LARGE
    ),
    ListedModel("FacebookAI/roberta-base", ("en",), "MIT", 498_818_054, _ROBERTA_DATA),
    ListedModel(PAPER_ENCODER, ("en",), "Apache-2.0", 435_755_784, "Unlabelled BookCorpus and English Wikipedia"),
    ListedModel("deepset/gbert-base", ("de",), "MIT", 442_233_876, "Unlabelled Wikipedia, OPUS and OpenLegalData"),
    ListedModel(
        "FacebookAI/xlm-roberta-large", (MULTILINGUAL,), "MIT", 2_244_817_354, _XLM_DATA, for_gpu=True, settings=_LARGE
    ),
    ListedModel("FacebookAI/xlm-roberta-base", (MULTILINGUAL,), "MIT", 1_115_567_652, _XLM_DATA),
]


def listed(name: str) -> ListedModel | None:
    """The entry for a name as the hub understands it: in any letter case, and for old models without the owner."""
    return next((each for each in PRETRAINED if name.lower() in _spellings(each.name)), None)


def _spellings(name: str) -> tuple[str, str]:
    return name.lower(), name.lower().rpartition("/")[2]
