"""Groups of copies and near-copies, in linear time.

Posts with the same words are merged first. Among the rest, MinHash bands and shared openings propose pairs,
and the words of each pair decide.
"""

import hashlib
import html
import unicodedata
import zlib
from array import array
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import UNSPACED

_NOISE = regex.compile(
    r"(?:https?:|www\.|pic\.twitter\.com/)\S*|@\w+|\|lbr\||\b(?:rt|url)\b|\bh(?:t|tt|ttps?)?(?=\.\.\.)"
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|\p{So}")
_UNSPACED = regex.compile(UNSPACED)
_CHARACTER = regex.compile(rf"{UNSPACED}\p{{M}}*|(?:(?!{UNSPACED}).)+")  # or a run of other letters among them
_BANDS, _ROWS = 24, 3
_OPENING = 5
"""The fewest words that near-copies share."""
_BLOCK = 4096


def copy_groups(texts: Sequence[str]) -> np.ndarray:
    """A group number for each text, counted in order of first appearance."""
    posts = _DistinctPosts()
    numbers = np.fromiter(map(posts.add, texts), dtype=np.int64, count=len(texts))
    leader = list(range(len(posts.cut)))

    def find(post: int) -> int:
        while leader[post] != post:
            leader[post] = leader[leader[post]]
            post = leader[post]
        return post

    for later, earlier in _candidates(np.asarray(posts.words), np.asarray(posts.starts)):
        first, second = sorted((find(later), find(earlier)))
        # The groups' first posts must be alike too, or small changes would chain unrelated posts together.
        if first != second and posts.alike(later, earlier) and posts.related(first, second):
            leader[second] = first
    roots = np.fromiter(map(find, range(len(leader))), dtype=np.int64, count=len(leader))
    return np.unique(roots, return_inverse=True)[1][numbers]


def are_copies(texts: Sequence[str], originals: Sequence[str]) -> np.ndarray:
    """For each text, whether it is a copy or near-copy of one of the `originals`."""
    groups = copy_groups([*originals, *texts])
    return np.isin(groups[len(originals) :], groups[: len(originals)])


def post_groups(posts: Posts) -> np.ndarray:
    """A group number for each post. A group holds copies and near-copies, and posts with the same declared group.

    Within declared groups such as threads, the same words under other posts are no copy.
    """
    if not any(posts.groups):
        return copy_groups(posts.texts)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    copies, first = copy_groups(posts.texts).tolist(), dict[object, int]()
    keys = [(copy, context) for copy, context in zip(copies, posts.contexts or [""] * len(posts), strict=True)]
    links = [(at, first.setdefault(key, at)) for side in (keys, posts.groups) for at, key in enumerate(side) if key]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(posts), len(posts)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def post_hashes(texts: Sequence[str]) -> np.ndarray:
    """A number for each text that its copies share, and from which it cannot be read back.

    A text of fewer than three words gets 0, since unrelated people write those alike.
    """
    words = (_words(_bare(text)) for text in texts)
    hashes = (
        hashlib.blake2b(" ".join(each).encode(), digest_size=8).digest() if each[2:] else bytes(8) for each in words
    )
    return np.frombuffer(b"".join(hashes), "<u8")


def is_wordless(text: str) -> bool:
    """Whether no letter or digit is left once links and handles go."""
    return not any(map(str.isalnum, _bare(text)))


def _bare(text: str) -> str:
    return _NOISE.sub(" ", unicodedata.normalize("NFKC", html.unescape(text)).lower())


def _words(bare: str) -> list[str]:
    """In a script without spaces, each pair of neighbouring characters counts as a word."""
    words = _WORD.findall(bare)
    if bare.isascii() or not _UNSPACED.search(bare):
        return words
    return [part for word in words for part in list(map("".join, pairwise(_CHARACTER.findall(word)))) or [word]]


class _DistinctPosts:
    """The distinct posts, as hashed words in one flat array."""

    def __init__(self) -> None:
        self.numbers: dict[bytes | str, int] = {}
        self.words, self.starts, self.cut = array("I"), array("q", [0]), bytearray()

    def add(self, text: str) -> int:
        bare = _bare(text)
        joined = " ".join(_words(bare)).encode()
        number = self.numbers.setdefault(joined or text.strip(), len(self.cut))
        if number == len(self.cut):
            self.words.extend(map(zlib.crc32, joined.split()))
            self.starts.append(len(self.words))
            self.cut.append(False)
        self.cut[number] |= text.rstrip().endswith("…") or bare.rstrip().endswith("...")
        return number

    def __getitem__(self, post: int) -> "array[int]":
        return self.words[self.starts[post] : self.starts[post + 1]]

    def alike(self, one: int, other: int) -> bool:
        """Three quarters of the words are shared, or one post is the other cut short."""
        if len(self[one]) > len(self[other]):
            one, other = other, one
        short, long = self[one], self[other]
        if self.cut[one] and len(short) > _OPENING:
            short, long = short[:-1], long[: len(short) - 1]
        few, many = set(short), set(long)
        return len(few & many) >= max(_OPENING, 0.75 * max(len(few), len(many)))

    def related(self, one: int, other: int) -> bool:
        few, many = sorted((set(self[one]), set(self[other])), key=len)
        return 2 * len(few & many) >= len(few)


def _candidates(words: np.ndarray, starts: np.ndarray) -> list[tuple[int, int]]:
    """Pairs worth comparing. In a bucket, a post is paired with the first post and with the one before it."""
    posts = np.flatnonzero(np.diff(starts) >= _OPENING)
    if len(posts) < 2:
        return []
    keys, sketch = _sketches(words, starts, posts)
    pairs = []
    for band, key in enumerate(keys):
        packed = np.sort(key.astype(np.uint64) << np.uint64(32) | np.arange(len(posts), dtype=np.uint64))
        order, new = (packed & np.uint64(0xFFFFFFFF)).astype(np.int64), np.diff(packed >> np.uint64(32)) != 0
        followers = np.flatnonzero(~new) + 1
        heads = np.maximum.accumulate(np.where(np.r_[True, new], np.arange(len(order)), 0))[followers]
        later, earlier = order[np.r_[followers, followers]], order[np.r_[heads, followers - 1]]
        for block in range(0, len(later), _BLOCK):
            one, other = later[block : block + _BLOCK], earlier[block : block + _BLOCK]
            close = (sketch[one] == sketch[other]).sum(1) >= (0.4 * _BANDS * _ROWS if band < _BANDS else 0)
            pairs.append(one[close] * len(posts) + other[close])
    later, earlier = np.divmod(np.unique(np.concatenate(pairs or [posts[:0]])), len(posts))
    return list(zip(posts[later].tolist(), posts[earlier].tolist(), strict=True))


def _sketches(words: np.ndarray, starts: np.ndarray, posts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bucket keys (band, post), the last two being openings, and a byte of each MinHash (post, hash)."""
    factors = np.array([zlib.crc32(b"%d" % n) * 2654435761 % 2**32 | 1 for n in range(_BANDS * _ROWS)], np.uint32)
    keys = np.empty((_BANDS + 2, len(posts)), np.uint32)
    sketch = np.empty((len(posts), len(factors)), np.uint8)
    for block in range(0, len(posts), _BLOCK):
        part = slice(block, block + _BLOCK)
        begin, end = starts[posts[part]], starts[posts[part] + 1]
        span = np.append(words[begin[0] : end[-1]], words[:1])
        edges = np.column_stack([begin, end]).ravel() - begin[0]
        least = np.stack([np.minimum.reduceat(span * factor, edges)[::2] for factor in factors])
        keys[:_BANDS, part] = least.reshape(_BANDS, _ROWS, -1).sum(1, dtype=np.uint32)
        sketch[part] = (least >> 8).T
        opening = words[np.minimum(begin[:, None] + np.arange(2 * _OPENING), end[:, None] - 1)]
        keys[_BANDS:, part] = (opening * factors[: 2 * _OPENING]).cumsum(1, dtype=np.uint32).T[[_OPENING - 1, -1]]
    return keys, sketch
