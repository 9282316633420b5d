"""A run's data statement: what it learnt from, and how its scores were made."""

from hasoc_kit.core.recipes.pretrained import listed
from hasoc_kit.report.facts import Table, shown
from hasoc_kit.runs.record import IMPORTED
from hasoc_kit.runs.run import Run
from hasoc_kit.runs.status import MEANINGS, status_of

RESOURCES = ("vectors", "corpus")


def statement(run: Run) -> Table:
    record, task, subtask = run.record, run.task, run.record.task.subtasks[run.record.subtask]
    counts = run.matrix.sum(1)
    labels = [f"{label} {n:,} ({n / counts.sum():.1%})" for label, n in zip(run.labels, counts, strict=True)]
    parts = dict.fromkeys(part for each in (run, *run.trained) for part in each.record.lineage.parts)
    splits = [f"{part.lang} {part.split} ({part.rows:,} posts)" for part in parts]
    extra = [f"{each['edition']} {each['lang']} ({each['rows']:,} posts)" for each in record.extra_data]
    recipes = [each.record.recipe for each in run.trained]
    resources = [f"{key}: {shown(recipe[key])}" for key in RESOURCES for recipe in recipes if recipe.get(key)]
    imported = ", ".join(each.name for each in run.trained if each.record.model == IMPORTED)
    unknown = [f"not known for the imported {imported}"] if imported else []
    rows = {
        "Data set": task.title or task.name,
        "Language": record.lang,
        "Subtask": f"{record.subtask}: {subtask.title}" if subtask.title else record.subtask,
        "Official metric": run.scores["formula"],
        "Training file": f"{record.data.source}, {record.data.rows:,} posts, fingerprint {record.data.fingerprint}",
        "Splits learnt": ", ".join(splits) if len(splits) > 1 else "",
        "Labels": ", ".join(labels) + ", by most votes" * subtask.votes,
        "Validation": _validation(run, imported),
        "Extra labelled data": _listing([*extra, *unknown]),
        "Pretrained model": _listing(
            [*(_described(each["encoder"]) for each in recipes if each.get("encoder")), *unknown]
        ),
        "Other resources": _listing([*resources, *unknown]),
        "Flags": flags(run) or "none",
        "Signature": run.signature,
        "Credit": task.source.citation,
        "Terms": task.source.licence,
        "Homepage": task.source.homepage,
    }
    return Table("data", "Data statement", ["Item", "Value"], [[key, value] for key, value in rows.items() if value])


def flags(run: Run) -> str:
    """Each of the run's flags with its meaning, and why the run is never chosen if that is so. Empty without flags."""
    status = status_of(run)
    sentences = [f"{flag}: {MEANINGS[flag]}." for flag in status.flags]
    return " ".join(sentences + ([f"It is never chosen: it {status.obstacle}."] if status.obstacle else []))


def _validation(run: Run, imported: str) -> str:
    count, seed = run.record.folds, run.record.split_seed
    folds = f"{count} stratified folds that keep copies and threads together, split seed {seed}."
    if imported:
        return f"{folds} That the predictions of {imported} were made out of fold cannot be checked."
    return f"{folds} Each post is scored by the fold that did not train on it."


def _described(encoder: str) -> str:
    if model := listed(encoder):
        return f"{model.name} ({model.licence}). Training data: {model.trained_on}"
    return f"{shown(encoder)} (its model card gives its training data)"


def _listing(items: list[str]) -> str:
    return "; ".join(dict.fromkeys(items)) or "none"
