"""Splits posts into an encoder's subwords. A post with a context becomes a pair of texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Tokenizer
from hasoc_kit.models.encoders.subword_posts import SubwordPosts

CHARACTERS_A_TOKEN = 32  # no subword is longer in practice, so the rest of a huge post need not be tokenised
NO_WORD = -1


class Subword(NamedTuple):
    id: int
    word: int
    segment: int


@dataclass(frozen=True)
class Subwords:
    words: Tokenizer
    pieces: Any
    """The encoder's own tokenizer."""
    pad: int
    multiple: int
    has_segments: bool
    """Whether the encoder is told which text of a pair a token belongs to."""
    looks_back: bool
    """Whether a token sees only earlier ones, as in GPT-2. The context then stands first, and otherwise second."""

    def split(self, posts: Posts, max_tokens: int, context_tokens: int, limit: int) -> SubwordPosts:
        """A post has the same subwords with or without a context. That gets what room is left below `limit`."""
        rows = self._alone(posts.texts, max_tokens)
        paired = bool(context_tokens and any(posts.contexts))
        if paired:
            frame = self.pieces("a", "b").encodings[0]
            for index, context in enumerate(self._context_ids(posts.contexts, context_tokens)):
                own = [each for each in rows[index] if each.word != NO_WORD]
                room = limit - len(own) - sum(frame.special_tokens_mask)
                if context and room > 0:
                    rows[index] = self._pair(frame, own, [Subword(each, NO_WORD, 0) for each in context[-room:]])
        lengths = np.array([len(row) for row in rows], np.int64)
        ids, words, segments = np.fromiter(chain.from_iterable(chain(*rows)), np.int64).reshape(-1, 3).T
        told = segments if paired and self.has_segments else None
        return SubwordPosts(ids, words, told, np.cumsum(lengths) - lengths, lengths, self.pad, self.multiple)

    def _alone(self, texts: Sequence[str], most: int) -> list[list[Subword]]:
        sentences, rows = [self.words.sentence(text) for text in texts], []
        plain = [sentence[: most * CHARACTERS_A_TOKEN] for sentence, _ in sentences]
        encoded = self.pieces(plain, truncation=True, max_length=most, split_special_tokens=True).encodings
        for (_, ends), each in zip(sentences, encoded, strict=True):
            owners = np.searchsorted(ends, [end for _, end in each.offsets]).clip(max=len(ends) - 1)
            words = np.where(each.special_tokens_mask, NO_WORD, owners).tolist()
            row = [Subword(subword, word, 0) for subword, word in zip(each.ids, words, strict=True)]
            rows.append(row or [Subword(self.pieces.unk_token_id or 0, NO_WORD, 0)])
        return rows

    def _context_ids(self, contexts: Sequence[str], most: int) -> list[list[int]]:
        """The end of each context, since the post answers what came last."""
        distinct = list(dict.fromkeys(contexts))
        plain = [self.words.sentence(text[-most * CHARACTERS_A_TOKEN :])[0] for text in distinct]
        encoded = self.pieces(plain, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        found = dict(zip(distinct, encoded, strict=True))
        return [found[context][-most:] for context in contexts]

    def _pair(self, frame: Any, post: list[Subword], context: list[Subword]) -> list[Subword]:
        """`frame` is any encoded pair. Its special tokens stay, and its two texts give way to these."""
        texts, row = (context, post) if self.looks_back else (post, context), []
        for text, places in groupby(range(len(frame.ids)), frame.sequence_ids.__getitem__):
            if text is None:
                row += [Subword(frame.ids[place], NO_WORD, frame.type_ids[place]) for place in places]
            else:
                segment = frame.type_ids[next(places)]
                row += [each._replace(segment=segment) for each in texts[text]]
        return row
