"""Tweet-aware tokens that remember where they stand in the original post."""

import html
import sys
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, ClassVar, Literal, NamedTuple

import msgspec
import regex

HANDLE, LINK = "@user", "http"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\uff70\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""The characters of scripts that put no spaces between words, as a character class for the `regex` library."""

_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+")  # exactly what str.split() keeps
_ESCAPE = regex.compile(
    r"&(?:amp;)*(?P<entity>#\d{1,7}|#[xX]\p{AHex}{1,6}|[a-zA-Z]{2,10}\d{0,2});"
    r"|<U\+(?P<point>\p{AHex}{4,8})>"
    r"|(?P<line>\|LBR\|)"
    r"|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\p{Cc}\p{Cs}]"
)
# One character with its marks. In Thai and Lao, also the vowels that are written before and after it.
_CHARACTER = rf"(?=\p{{L}})(?={UNSPACED})\p{{Logical_Order_Exception}}?(?={UNSPACED})\X[\u0e30\u0e32\u0eb0\u0eb2]*"


def _token_pattern(apart: str, character: str) -> regex.Pattern[str]:
    """No link, handle, hashtag or word runs into the class `apart`. A match of `character` is a word by itself."""
    letters = rf"[[\p{{L}}\p{{N}}]--{apart}][[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{apart}]*"
    return regex.compile(
        rf"(?P<links>(?i-f:https?://|www\.|pic\.twitter\.com/)[\S--{apart}]*|\bURL\b)"
        rf"|(?P<handles>(?<![[\p{{L}}\p{{N}}]--{apart}])@[\w--{apart}]+)"
        r"|(?P<emoji>(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[#*0-9]\ufe0f?\u20e3)\X)"
        rf"|(?P<hashtag>#{letters}(?:_+{letters})*)"
        rf"|(?P<word>{character}|{letters}(?:(?:['’]|\*+){letters})*)"
        r"|(?P<punctuation>(?P<mark>[^\s\p{M}\p{Cf}])(?P=mark)*)",
        regex.VERSION1,  # for the difference of two classes, [A--B]
    )


_TOKEN = _token_pattern(apart="[ ]", character="(?!)")
_TOKEN_AMONG_UNSPACED = _token_pattern(rf"[[{UNSPACED}--\p{{N}}]，。！？；、]", _CHARACTER)
_ANY_UNSPACED = regex.compile(UNSPACED)
_HASHTAG_PART = regex.compile(r"\p{N}+|(?:\p{Lu}\p{M}*)+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}_#]+|\p{Lu}")
_STRETCH = regex.compile(r"(\D)\1{3,}")


class Token(NamedTuple):
    text: str
    start: int
    end: int
    glued: bool
    """No space stood before it."""


class Preprocessing(msgspec.Struct, frozen=True):
    """The settings are part of a run's recipe, so training and prediction cannot differ."""

    when_absent: ClassVar[dict[str, Any]] = {"unspaced": "keep"}

    lowercase: bool = True
    handles: Literal["mask", "keep", "drop"] = "mask"
    links: Literal["mask", "keep", "drop"] = "mask"
    hashtags: Literal["split", "keep"] = "split"
    emoji: Literal["keep", "drop"] = "keep"
    punctuation: Literal["keep", "drop"] = "keep"
    unspaced: Literal["split", "keep"] = "split"


class Tokenizer:
    """Splits at spaces, then each chunk by rule. Chunks recur, so they are cached."""

    def __init__(self, settings: Preprocessing) -> None:
        self.settings = settings
        self._split = lru_cache(maxsize=1 << 13)(self._split_chunk)
        self._words = lru_cache(maxsize=1 << 18)(self._words_of_chunk)

    def words(self, text: str) -> list[str]:
        """The texts of `tokens`, faster."""
        words = list(chain.from_iterable(map(self._words, text.split())))
        if words.count(HANDLE) < 2:
            return words
        return [word for before, word in pairwise(["", *words]) if word != HANDLE or before != HANDLE]

    def tokens(self, text: str) -> list[Token]:
        """Tokens with offsets into `text`. A row of masked handles is one token."""
        tokens: list[Token] = []
        for chunk in _CHUNK.finditer(text):
            for word, start, end, glued in self._split(chunk[0]):
                if word == HANDLE and tokens and tokens[-1].text == HANDLE:
                    tokens[-1] = tokens[-1]._replace(end=chunk.start() + end)
                else:
                    tokens.append(Token(word, chunk.start() + start, chunk.start() + end, glued))
        return tokens

    def sentence(self, text: str) -> tuple[str, list[int]]:
        """The tokens as running text, for a subword tokenizer, and the place where each ends in it."""
        sentence, ends = "", []
        for token in self.tokens(text):
            sentence += token.text if token.glued or not sentence else " " + token.text
            ends.append(len(sentence))
        return sentence, ends

    def _words_of_chunk(self, chunk: str) -> tuple[str, ...]:
        if chunk.isascii() and chunk.isalnum() and chunk != "URL":  # most chunks are one plain word
            return (self._normalise(chunk),)
        return tuple(sys.intern(token.text) for token in self._split_chunk(chunk))

    def _split_chunk(self, chunk: str) -> tuple[Token, ...]:
        text, origin = _unescape(chunk)
        tokens, reached = [], -1
        by_character = self.settings.unspaced == "split" and _ANY_UNSPACED.search(text)
        for match in (_TOKEN_AMONG_UNSPACED if by_character else _TOKEN).finditer(text):
            for word, start, end in self._rewrite(match):
                glued = start == reached and match.lastgroup in ("word", "punctuation")
                tokens.append(Token(word, origin[start], origin[end], glued))
                reached = end
        return tuple(tokens)

    def _rewrite(self, match: regex.Match[str]) -> list[tuple[str, int, int]]:
        kind = str(match.lastgroup)
        action = getattr(self.settings, kind, "keep")
        if action == "drop":
            return []
        if action == "mask":
            return [(HANDLE if kind == "handles" else LINK, match.start(), match.end())]
        split = kind == "hashtag" and self.settings.hashtags == "split"
        parts = _HASHTAG_PART.finditer(match.string, *match.span()) if split else [match]
        return [(word, part.start(), part.end()) for part in parts if (word := self._normalise(part[0]))]

    def _normalise(self, word: str) -> str:
        word = "".join(unicodedata.normalize("NFKC", word).split()).replace("’", "'").replace("\ufe0f", "")
        # lower(), not casefold(), which would turn ß into ss
        return _STRETCH.sub(r"\1\1\1", word.lower() if self.settings.lowercase else word)


def _unescape(chunk: str) -> tuple[str, list[int]]:
    """Undo HTML entities and GermEval's escapes, and drop invisible marks. Also gives each character's origin."""
    text, origin, done = "", list[int](), 0
    for match in _ESCAPE.finditer(chunk):
        if match["entity"]:
            meaning = html.unescape(f"&{match['entity']};")
        elif match["point"]:
            meaning = html.unescape(f"&#x{match['point']};")
        else:
            meaning = " " if match["line"] else ""
        if meaning != match[0]:
            text += chunk[done : match.start()] + meaning
            origin += [*range(done, match.start()), *[match.start()] * len(meaning)]
            done = match.end()
    return text + chunk[done:], [*origin, *range(done, len(chunk) + 1)]
