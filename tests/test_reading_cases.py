"""Posts as people bring them to be labelled, and annotators' votes."""

import pandas as pd
import pytest

from hasoc_kit.core.task import Task, load_task
from hasoc_kit.data.reader import read_dataset, stream_posts
from hasoc_kit.util.errors import HasocError


def task(dialect=None, columns=None, column="label", **subtask):
    declared = {"columns": [column], "labels": ["0", "1"]} | subtask
    tables = {"dialect": dialect or {}, "columns": columns or {}, "subtasks": {"A": declared}}
    return Task.from_dict({"name": "toy", "languages": ["en"], **tables})


TOY, HEADERLESS = task(), task({"headerless": ["text", "label"]})
TASKS = [TOY, HEADERLESS, load_task("germeval2018"), task({"line": r"(?P<label>\S+) (?P<text>.*)"})]


def streamed(path, task=TOY):
    return [post for chunk in stream_posts(path, task, 2) for post in zip(chunk.ids, chunk.texts, strict=True)]


@pytest.fixture
def save(tmp_path):
    def save(content, name="posts.txt"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["five_posts.txt", "three_posts.txt", "blank_lines.txt"])
def test_plain_text_gives_whole_posts_with_their_line_numbers(cases, name):
    path = cases / "reading" / name
    lines = [(str(number), line) for number, line in enumerate(path.read_text().splitlines(), 1) if line.strip()]
    assert [streamed(path, each) for each in TASKS] == [lines] * len(TASKS)


@pytest.mark.parametrize("name", ["posts.txt", "posts"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Text", "me later"],
        ["Post, comment", "thanks, friend", "drat, blast"],
        ["hello there", "id, text", "one, two", "three, four"],
        ["red, green, blue", "one, two, three"],
        ["one\ttab here", "another\tone there", "and\ta third"],
        ['"an open quote', "label; id", "[1] a footnote"],
    ],
    ids=lambda lines: lines[0],
)
def test_posts_that_look_like_a_table_stay_whole(save, name, lines):
    for each in TASKS:
        assert [text for _, text in streamed(save("\n".join(lines), name), each)] == lines


@pytest.mark.parametrize("content", ["id\ttext\n7\ta, b\n", 'id,text\n7,"a, b"\n', "Title\n\nID;Text\n7;a, b\n"])
def test_a_text_file_with_a_real_header_is_a_table(save, content):
    assert streamed(save(content)) == [("7", "a, b")]


def test_a_test_file_without_header_or_labels(save):
    assert streamed(save("one, two\nthree, four\n", "test.csv"), HEADERLESS) == [
        ("1", "one, two"),
        ("2", "three, four"),
    ]
    assert streamed(save("a7\tone\na8\ttwo\n", "test.tsv"), task({"headerless": ["id", "text", "label"]})) == [
        ("a7", "one"),
        ("a8", "two"),
    ]


def test_an_empty_post_in_a_file_of_one_column_keeps_its_place(save):
    assert streamed(save('text\n""\n""\na\n""\n', "posts.csv")) == [("1", ""), ("2", ""), ("3", "a"), ("4", "")]


def test_a_file_of_empty_texts_is_refused_before_any_post_is_given(cases):
    with pytest.raises(HasocError, match="'text' is empty"):
        next(stream_posts(cases / "reading/empty_texts.csv", TOY, 1))


def test_json_arrays_gzip_and_parquet(cases, tmp_path):
    posts = streamed(cases / "reading/array.json")
    assert [name for name, _ in posts] == ["a", "b", "c"]
    pd.DataFrame(posts, columns=["id", "text"]).to_parquet(tmp_path / "posts.parquet")
    assert streamed(cases / "reading/array_indented.json") == streamed(tmp_path / "posts.parquet") == posts
    assert streamed(cases / "reading/posts.csv.gz") == [("1", "tea is ready"), ("2", "rain again tonight")]


def test_a_stream_carries_contexts(save):
    path = save("text,parent\na,\nb,a\nc,b\n", "posts.csv")
    assert [chunk.contexts for chunk in stream_posts(path, task(columns={"context": ["parent"]}), 2)] == [
        ["", "a"],
        ["b"],
    ]


def test_fractions_are_shares_of_votes(cases):
    path = cases / "reading/soft_labels.csv"
    posts = read_dataset(path, task(column="isHate", votes=True))
    shares = pd.read_csv(path)["isHate"].tolist()
    assert posts.votes["A"] == [[1 - share, share] for share in shares]
    assert posts.labels["A"] == [str(int(share > 0.5)) for share in shares]


@pytest.mark.parametrize(
    ("cells", "shares"),
    [
        (['"1\n0\n1\n1"', "0"], [0.75, 0]),
        (["\"['1', '0']\"", '"[1, 1]"', "[0 1]"], [0.5, 1, 0.5]),
        (['"0,1,1,1"', '"0,1"'], [0.75, 0.5]),
        (['"0,25"', '"0,1"', "1"], [0.25, 0.1, 1]),
        (["1|-", "-|-"], [1, None]),
    ],
)
def test_cells_of_votes(save, cells, shares):
    path = save("text,label\n" + "".join(f"post,{cell}\n" for cell in cells), "votes.csv")
    votes = read_dataset(path, task(votes=True, not_applicable=["-"])).votes["A"]
    assert [row[1] if row else None for row in votes] == shares


def test_an_unknown_vote_is_named(save):
    with pytest.raises(HasocError, match="row 3: unknown label 'maybe'"):
        read_dataset(save('text,label\na,0\nb,"1\nmaybe"\n', "votes.csv"), task(votes=True))
