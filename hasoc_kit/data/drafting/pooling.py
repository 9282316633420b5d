"""One label column across all the files that have it."""

from dataclasses import dataclass

from hasoc_kit.data.drafting import cells
from hasoc_kit.data.drafting.files import named_subtask
from hasoc_kit.data.drafting.label_columns import candidates
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import split_in
from hasoc_kit.data.formats.table import key
from hasoc_kit.data.layout import LabelReader
from hasoc_kit.util.errors import listing


@dataclass
class Pool:
    name: str
    columns: dict[Sample, str]
    """What each file calls the column."""

    @classmethod
    def of(cls, name: str, family: list[Sample], chosen: list[str], letter: str) -> "Pool":
        """The column of subtask `letter`. A file may also have it under a name that is none of the `chosen` ones."""
        columns = {sample: own for sample in family if (own := sample.find(name)) in sample.free()}
        known = {LabelReader.fold(cell) for sample, own in columns.items() for cell in set(sample.columns[own])}
        for sample in (sample for sample in family if sample not in columns):
            for own, column in candidates(sample).items():
                taken = key(own) in map(key, chosen) or own in sample.labels.values()
                if own in sample.joined:  # `labels_task2.csv` is not for the first of several subtasks
                    is_label = len(chosen) == 1 or named_subtask(sample.joined[own][0]) in ("", letter)
                else:
                    is_label = "label" in key(own) or bool(sample.dialect or next(iter(columns)).dialect)
                if is_label and not taken and set(map(LabelReader.fold, set(column))) <= known:
                    columns.setdefault(sample, own)
        return cls(name, columns)

    @property
    def samples(self) -> list[Sample]:
        return list(self.columns)

    @property
    def names(self) -> list[str]:
        """For the task file. A gold file's column counts only if it has a name of its own."""
        found: dict[str, str] = {}
        for sample, own in self.columns.items():
            if own in sample.joined:
                own = sample.joined[own][1]
                if key(own) == "label" and found:
                    continue
            found.setdefault(key(own), own)
        return list(found.values())

    def values(self) -> list[str]:
        return [cell for _, _, _, cell in self._labelled()]

    def training(self) -> dict[tuple[int, int], str]:
        """The cells of the training posts, or of all posts if none are for training, by each post's place."""
        rows = self._labelled()
        rows = [row for row in rows if row[2] == "train"] or rows
        return {(id(sample), at): cell for sample, at, _, cell in rows}

    def locate(self, value: str) -> str:
        places = [(sample, at) for sample, at, _, cell in self._labelled() if value in (cell, *cells.items(cell))]
        return listing((f"{sample.name!r}, row {sample.rows[at]}" for sample, at in places), 2)

    def _labelled(self) -> list[tuple[Sample, int, str, str]]:
        """Each cell, with its file, place and split; but not those of a split whose labels are withheld."""
        rows = []
        for sample, own in self.columns.items():
            named = {cell: split_in(cell) for cell in {"", *sample.cells("split")}}
            splits = [
                named[cell] or sample.split or "train" for cell in sample.cells("split") or [""] * len(sample.rows)
            ]
            pairs = list(zip(splits, sample.columns[own], strict=True))
            sizes = {split: len({cell for each, cell in pairs if each == split}) for split in set(splits)}
            rows += [
                (sample, at, split, cell)
                for at, (split, cell) in enumerate(pairs)
                if split == "train" or sizes[split] > 1
            ]
        return rows
