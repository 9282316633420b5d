"""Word weights, against a model whose probabilities can be worked out by hand."""

import numpy as np
import pytest

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.text import Preprocessing, Tokenizer
from hasoc_kit.prediction.explaining import BATCH, EFFORT, attended, leave_out, mixed

TOKENIZER = Tokenizer(Preprocessing())


class Cues:
    """The word `agreed` counts only below a rude post."""

    def __init__(self):
        self.words_read = self.largest_batch = 0

    def __call__(self, posts):
        self.words_read += sum(len(text.split()) for text in posts.texts)
        self.largest_batch = max(self.largest_batch, sum(map(len, posts.texts)))
        rude = [
            0.5 + 0.06 * ("fool" in text) + 0.02 * ("rotten" in text) - 0.1 * ("dear" in text)
            + 0.3 * ("agreed" in text and "fool" in context)
            for text, context in zip(posts.texts, posts.contexts or [""] * len(posts), strict=True)
        ]  # fmt: skip
        return np.array([[1 - each, each] for each in rude])


def test_a_word_has_its_fall_and_its_share():
    words, none, one, idle = leave_out(
        Cues(), TOKENIZER, Posts.of(["dear rotten fool", "", "dear", "a b"]), [1, 1, 0, 1]
    )
    assert [word.fall for word in words] == pytest.approx([-0.1, 0.02, 0.06])
    assert [word.weight for word in words] == pytest.approx([0, 0.25, 0.75])
    assert (none, one[0].fall, [word.weight for word in idle]) == ([], pytest.approx(0.1), [0.5, 0.5])
    assert not any(word.passage for word in words)


def test_each_variant_keeps_its_context():
    found = leave_out(Cues(), TOKENIZER, Posts.of(["yes agreed"] * 2, ["fine day", "what a fool"]), [1, 1])
    assert [words[1].fall for words in found] == pytest.approx([0, 0.3])


@pytest.mark.parametrize(("length", "place"), [(700, 0), (3_000, 2_999), (10_000, 7_321)])
def test_a_word_is_found_anywhere_in_a_long_post_at_a_bounded_cost(length, place):
    model, text = Cues(), " ".join("fool" if at == place else "word" for at in range(length))
    (words,) = leave_out(model, TOKENIZER, Posts.of([text]), [1])
    assert len(words) == length and sum(word.weight for word in words) == pytest.approx(1)
    assert (words[place].weight, words[place].fall, words[place].passage) == (1, pytest.approx(0.06), None)
    assert model.words_read <= EFFORT + length and model.largest_batch <= BATCH + len(text)


def test_with_little_effort_a_passage_shares_its_weight():
    text = "a b c d e fool g h"
    (words,) = leave_out(Cues(), TOKENIZER, Posts.of([text]), [1], effort=1)
    assert [word.weight for word in words] == [0, 0, 0, 0, 0.5, 0.5, 0, 0]
    assert (text[slice(*words[4].passage)], words[4].fall) == ("e fool", pytest.approx(0.06))


def test_attention_and_ensembles_give_shares_and_no_fall():
    text = "a b"
    members = [attended(text, TOKENIZER.tokens(text), np.array(row)) for row in ([3.0, 1.0], [0.0, 1.0])]
    found = mixed(text, members, [0.8, 0.2])
    assert [(word.weight, word.fall) for word in found] == [(pytest.approx(0.6), None), (pytest.approx(0.4), None)]
