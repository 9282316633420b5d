"""Which of the listed pretrained models a run may use, and which can be had. It never imports torch."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from hasoc_kit.core.recipes import EdalRecipe
from hasoc_kit.core.recipes.pretrained import PRETRAINED, ListedModel, listed
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError

WEIGHTS = "model.safetensors"
PATIENCE = 10  # seconds for the hub to answer


def default_encoders(model: str, lang: str, edition: str | None, *, labelled: bool, gpu: bool) -> list[ListedModel]:
    """The models that suit, best first. `lang` may name several languages, as `hi,mr` does.

    Without `labelled`, models that were tuned on labelled data are left out.
    """
    languages = set(re.split("[,+]", lang))
    found = [
        each
        for each in PRETRAINED
        if (each.multilingual or languages <= set(each.languages))
        and (gpu or not each.for_gpu)
        and not _objection(each, edition, labelled)
    ]
    if model == EdalRecipe.model:  # tuning gains from size, whereas a frozen model has only what it knows already
        found.sort(key=lambda each: (each.multilingual, not each.for_gpu))
    return found


def check_allowed(name: str, edition: str | None, *, labelled: bool) -> None:
    """Refuses a listed model that the user named, if it would spoil the run."""
    if (entry := listed(name)) and (objection := _objection(entry, edition, labelled)):
        raise HasocError(f"The encoder {name} {objection}. Leave out --encoder, or name another.")


def _objection(entry: ListedModel, edition: str | None, labelled: bool) -> str | None:
    if edition in entry.may_have_seen:
        return f"may have been trained on the posts of {edition}, so its scores there would mean nothing"
    if entry.labelled and not labelled:
        return "was tuned on labelled data, which --no-extra-data rules out"
    return None


def first_reachable(entries: Sequence[ListedModel]) -> ListedModel:
    """If none can be had it is the first, whose loading then explains the fault."""
    found = next((each for each in entries if still_to_download(each) is not None), entries[0])
    if found is not entries[0]:
        progress.note(f"The encoder {entries[0].name} cannot be reached, so {found.name} takes its place.")
    return found


def still_to_download(entry: ListedModel) -> int | None:
    """In bytes: 0 if the model is on this machine, and None if it is not and the hub does not offer it."""
    from huggingface_hub import try_to_load_from_cache

    if Path(entry.name).is_absolute():
        return 0 if Path(entry.name, "config.json").exists() else None
    if isinstance(try_to_load_from_cache(entry.name, WEIGHTS), str):
        return 0
    return entry.download_bytes if _on_the_hub(entry.name) else None


@cache
def _on_the_hub(name: str) -> bool:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(name, WEIGHTS), timeout=PATIENCE)
    except Exception:  # offline mode, the network and the hub each raise their own
        return False
    return True
