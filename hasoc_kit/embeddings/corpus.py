"""The text that vectors are trained on, tokenised once and then streamed from disk for each epoch."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

from hasoc_kit.embeddings.lines import read_lines
from hasoc_kit.util.errors import HasocError

LONGEST = 10_000  # gensim drops the words of a sentence after this many, so a longer line is cut into several


class Corpus:
    """The posts of `files`, then `sentences`, as tokens in the scratch file `spool`. `sha` hashes those tokens."""

    def __init__(
        self, sentences: list[list[str]], files: Sequence[Path], tokenize: Callable[[str], list[str]], spool: IO[bytes]
    ) -> None:
        self.spool, self.posts, self.sha = spool, 0, hashlib.sha256()
        for path in files:
            before = self.posts
            for number, line in read_lines(path):
                if "\0" in line:
                    raise HasocError(f"{path}, line {number:,}: found a NUL byte. Save it as UTF-8, one post a line.")
                self._add(tokenize(line))
            if self.posts == before:
                raise HasocError(f"{path} holds no words. A corpus is a UTF-8 text file with one post on each line.")
        for tokens in sentences:
            self._add(tokens)

    def _add(self, tokens: list[str]) -> None:
        for start in range(0, len(tokens), LONGEST):
            line = json.dumps(tokens[start : start + LONGEST]).encode() + b"\n"
            self.spool.write(line)
            self.sha.update(line)
            self.posts += 1

    def __iter__(self) -> Iterator[list[str]]:
        self.spool.seek(0)
        return map(json.loads, self.spool)
