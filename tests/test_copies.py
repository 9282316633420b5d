import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_kit.data.copies import copy_groups

POST = "The council has closed the old bridge again and nobody told the people who cross it daily"


@pytest.mark.parametrize(
    "copy",
    [
        POST.upper() + "!!!",
        f"RT @someone: {POST} https://example.org/a",
        f"@one @two {POST}".replace(" and ", " &amp; "),
        POST.replace("bridge", "tunnel").replace("daily", "weekly"),
        "RT @someone: The council has closed the old bridge ag…",
        "RT @someone: The council has closed the old bridge again and… https://example.org/b",
    ],
)
def test_a_near_copy_joins_its_original(copy):
    assert copy_groups([copy, "Quite another post about the weather in March", POST]).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "texts",
    [
        ["you are a hero", "you are a clown"],
        ["@one https://example.org/a", "@two https://example.org/b", "!!!", ""],
        ["@one 😂", "@two 😡"],
        ["काम", "कम", "कीमा"],
        [POST, "The council has closed the school, which parents had asked it to keep for another year"],
    ],
)
def test_different_posts_stay_apart(texts):
    assert copy_groups(texts).tolist() == list(range(len(texts)))


def test_small_changes_do_not_chain():
    words = [f"word{number}" for number in range(400)]
    groups = copy_groups([" ".join(words[start : start + 12]) for start in range(380)])
    assert np.bincount(groups).max() <= 15


def test_changed_words_are_found_among_many_posts():
    rng = random.Random(0)
    posts = [[f"w{rng.randrange(3000)}" for _ in range(rng.randint(12, 25))] for _ in range(1000)]
    changed = [["new", *words[1:6], "other", *words[7:]] for words in posts]
    groups = copy_groups([" ".join(words) for words in posts + changed])
    assert len(set(groups[:1000])) == 1000
    assert (groups[:1000] == groups[1000:]).mean() > 0.99


@given(st.lists(st.text(), max_size=8))
def test_any_text_shares_a_group_with_itself(texts):
    groups = copy_groups(texts + texts).tolist()
    assert len(groups) == 2 * len(texts)
    assert groups[: len(texts)] == groups[len(texts) :]
