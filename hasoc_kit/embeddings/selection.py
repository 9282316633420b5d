"""Which words of a large vocabulary to keep, and under which spelling."""

from collections.abc import Collection

FREQUENT = 30_000  # the first entries of a vocabulary are kept too, for words that turn up only at prediction time
MUCH_RARER = 4  # a lower-case spelling loses to a cased one when it is over this many times as far down the list


class Selection:
    """Is offered a vocabulary, most frequent word first. `chosen` maps each token to its entry's rank and spelling."""

    def __init__(self, wanted: Collection[str]) -> None:
        self.wanted = frozenset(wanted)
        self.chosen: dict[str, tuple[int, str]] = {}

    def offer(self, rank: int, word: str) -> bool:
        """Consider the entry at `rank`, counted from 0, and say whether it was taken."""
        lower = word.lower()
        entry = rank, word
        taken = word != lower and word in self.wanted and self.chosen.setdefault(word, entry) is entry
        if lower in self.chosen:
            best_rank, best_word = self.chosen[lower]
            take = word == lower != best_word and rank + 1 <= MUCH_RARER * (best_rank + 1)
        else:
            take = rank < FREQUENT or lower in self.wanted
        if take:
            self.chosen[lower] = entry
        return taken or take
