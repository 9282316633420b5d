"""Whether the report's likely label errors find wrong labels: 5% of HASOC 2020's are changed at random."""

import csv
from pathlib import Path

import numpy as np
from harness import data, parser, show, workspace

import hasoc_kit
from hasoc_kit.data.reader import read_table
from hasoc_kit.report.suspects import suspects

NOISE, TOP = 0.05, 50


def with_noise(folder: Path, lang: str, column: str) -> tuple[dict[str, Path], np.ndarray]:
    """Writes a task in which some labels are wrong. Gives its files, and whether each post's label was changed."""
    table = read_table(data(f"hasoc2020/hasoc_2020_{lang}_train.xlsx"), ["text", column])
    labels, right = np.unique(table[column], return_inverse=True)
    random = np.random.default_rng(0)
    changed = random.permutation(len(right)) < round(NOISE * len(right))
    given = labels[(right + changed * random.integers(1, len(labels), len(right))) % len(labels)]
    task, posts = (folder / f"noisy-{lang}-{column}{suffix}" for suffix in (".toml", ".csv"))
    task.write_text(f'languages = ["{lang}"]\n[subtasks.A]\ncolumns = ["label"]\nlabels = {labels.tolist()}\n')
    with posts.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text", "label"], *zip(table["text"], given, strict=True)])
    return {"edition": task, "train": posts}, changed


rows = []
with workspace(parser(__doc__).parse_args().keep) as root:
    root.mkdir(parents=True, exist_ok=True)
    for lang, subtask, column in (
        ("en", "A", "task1"),
        ("en", "B", "task2"),
        ("de", "A", "task1"),
        ("de", "B", "task2"),
    ):
        files, changed = with_noise(root, lang, column)
        usual, weak = (
            hasoc_kit.train(edition=str(files["edition"]), train=files["train"], model="linear", **settings).card.own
            for settings in ({}, {"c": 0.001})
        )
        alone, both = (changed[[each.post for each in suspects(runs)]] for runs in ([usual], [usual, weak]))
        tops = [int(found[:TOP].sum()) for found in (alone, both)]
        rows.append([f"{lang} {subtask}", int(changed.sum()), *tops, f"{alone.sum()} of {len(alone):,}"])
show(["Subtask", "Changed", f"In the first {TOP}", "The same, with a weak run", "In the whole list"], rows)
