import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_kit.core.recipes import stored_recipe
from hasoc_kit.core.text import Preprocessing, Tokenizer

TWEETY = st.lists(
    st.text()
    | st.sampled_from([" ", "@ab", "#", "&amp;", "&#x1F602;", "|LBR|", "http://", "é", "\u200b", "雨", "เ", "URL"])
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Größe STRASSE Übel", ["größe", "strasse", "übel"]),
        ("U\u0308bel", ["übel"]),
        ("किताबें पढ़ो", ["किताबें", "पढ़ो"]),
        ("so gut😂😂👍🏽", ["so", "gut", "😂", "😂", "👍🏽"]),
        ("#KeinBockMehr #no_way", ["kein", "bock", "mehr", "no", "way"]),
        ("@one @two hi https://example.com/a?b=1", ["@user", "hi", "http"]),
        ("this &amp;amp; that &lt;3", ["this", "&", "that", "<", "3"]),
        ("eins|LBR|zwei <U+0001F602>", ["eins", "zwei", "😂"]),
        ("don’t f**k it, noooooo!!!!!!", ["don't", "f**k", "it", ",", "nooo", "!!!"]),
        ("今天下雨，iPhone坏了2次", ["今", "天", "下", "雨", ",", "iphone", "坏", "了", "2", "次"]),
        ("看@bob说https://example.com/a，好#雨天#", ["看", "@user", "说", "http", ",", "好", "#", "雨", "天", "#"]),
        ("ラーメンがｽｷﾞ", ["ラ", "ー", "メ", "ン", "が", "ス", "ギ"]),
        ("ไม่กินข้าว๑๒", ["ไม่", "กิ", "น", "ข้า", "ว", "๑๒"]),
        ("오늘 날씨", ["오늘", "날씨"]),
        (" \n\u200b ", []),
    ],
)
def test_words(text, words):
    assert Tokenizer(Preprocessing()).words(text) == words


def test_settings_change_the_tokens():
    settings = Preprocessing(False, handles="keep", links="drop", hashtags="keep", emoji="drop", punctuation="drop")
    assert Tokenizer(settings).words("@Ann, see #BigDay 😂 http://example.com") == ["@Ann", "see", "#BigDay"]


def test_offsets_point_into_the_original_text():
    text = "A &amp; B  #FooBar"
    assert [text[t.start : t.end] for t in Tokenizer(Preprocessing()).tokens(text)] == ["A", "&amp;", "B", "Foo", "Bar"]


@given(TWEETY.map("".join))
def test_tokens_words_and_sentence_agree(text):
    tokenizer = Tokenizer(Preprocessing())
    tokens, (sentence, ends) = tokenizer.tokens(text), tokenizer.sentence(text)
    assert [token.text for token in tokens] == tokenizer.words(text)
    assert all(0 <= token.start <= token.end <= len(text) for token in tokens)
    assert [token.start for token in tokens] == sorted(token.start for token in tokens)
    assert all(sentence[:end].endswith(token.text) for token, end in zip(tokens, ends, strict=True))


@pytest.mark.parametrize("text", ["今天下雨,iPhone坏了 真的", "ラーメンが好きです。", "ไม่กินข้าว เลย"])
def test_encoders_get_unspaced_scripts_as_they_were_written(text):
    assert Tokenizer(Preprocessing(lowercase=False)).sentence(text)[0] == text


def test_stored_runs_keep_their_tokens():
    assert Tokenizer(stored_recipe("linear", {})).words("今天下雨，@小明 好") == ["今天下雨", ",", "@user", "好"]
