"""Which words of a large vocabulary to keep, and under which spelling."""

from collections.abc import Collection

FREQUENT = 30_000  # the first entries of a vocabulary are kept too, for words that turn up only at prediction time
MUCH_RARER = 4  # a lower-case spelling loses to a cased one when it is over this many times as far down the list


class Selection:
    """Is offered a vocabulary, most frequent word first. `chosen` maps each token to its entry's rank and spelling.

    If no wanted word has a capital, the posts were lower-cased, and a token may take the entry of a cased spelling:
    German "haus" is better served by "Haus" than by a rare misspelling.
    """

    def __init__(self, wanted: Collection[str]) -> None:
        self.wanted = frozenset(wanted)
        self.lowercased = all(word == word.lower() for word in self.wanted)
        self.chosen: dict[str, tuple[int, str]] = {}

    def offer(self, rank: int, word: str) -> bool:
        """Consider the entry at `rank`, counted from 0, and say whether it was taken."""
        token = word.lower() if self.lowercased else word
        if token in self.chosen:
            best_rank, best_word = self.chosen[token]
            take = word == token != best_word and rank + 1 <= MUCH_RARER * (best_rank + 1)
        else:
            take = rank < FREQUENT or token in self.wanted
        if take:
            self.chosen[token] = rank, word
        return take
