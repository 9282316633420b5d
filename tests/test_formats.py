import gzip
import json
import shutil

import pandas as pd
import pytest

from hasoc_kit.core.task import load_task
from hasoc_kit.data.formats import limits
from hasoc_kit.data.formats.archives import unpacked
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import headerless_table, open_table
from hasoc_kit.data.reader import read_dataset, stream_posts
from hasoc_kit.util.errors import HasocError

TASK = load_task("hasoc2020")
IDS, TEXTS = [1123757263427186691, 1123757263427186693], ["Grüße, 😂\nzwei", "NA"]
FRAME = pd.DataFrame({"ID": IDS, "text": TEXTS, "task1": ["NOT", "HOF"], "score": [0.5, None]})
ROWS = json.loads(FRAME.to_json(orient="records"))
SAVED = {
    "array.json": lambda: json.dumps(ROWS).encode(),
    "indented.json": lambda: json.dumps(ROWS, indent=2).encode("utf-16"),
    "no suffix": lambda: json.dumps(ROWS).encode(),
    "lines.json": lambda: FRAME.to_json(orient="records", lines=True).encode(),
    "by_id.json": lambda: json.dumps({f"p{row['ID']}": row for row in ROWS}).encode(),
    "wrapped.json": lambda: json.dumps({"version": 1, "data": ROWS}).encode(),
    "columns.json": lambda: json.dumps(FRAME[["ID", "text", "task1"]].to_dict("list")).encode(),
    "pandas.json": lambda: FRAME.to_json().encode(),
    "posts.csv.gz": lambda: gzip.compress(FRAME.to_csv(index=False).encode()),
    "posts.jsonl.gz": lambda: gzip.compress(SAVED["lines.json"]()),
    "posts.json.gz": lambda: gzip.compress(SAVED["array.json"]()),
    "posts.parquet": FRAME.to_parquet,
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="posts.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Source.of(tmp_path / name)

    return save


def rows(table):
    return [dict(zip(table.header, cells, strict=True)) for _, cells in table]


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_posts(save, name):
    source = save(SAVED[name](), name)
    posts = read_dataset(source, TASK)
    assert (posts.ids, posts.texts, posts.labels) == (list(map(str, IDS)), TEXTS, {"A": ["NOT", "HOF"]})
    assert next(stream_posts(source.path, TASK, 9)).texts == TEXTS


@pytest.mark.parametrize("name", ["array.json", "array_indented.json"])
def test_case_23_a_json_array_has_a_row_for_each_post(cases, name):
    assert len(read_dataset(cases / "reading" / name, TASK)) == 3


def test_a_json_array_may_be_one_long_line(save):
    assert len(read_dataset(save(json.dumps(["a" * 1000] * 1100), "posts.json"), TASK)) == 1100


def test_gzip_and_parquet_are_found_in_folders_and_zips(save, tmp_path):
    for name in ("posts.csv.gz", "posts.parquet"):
        save(SAVED[name](), f"folder/{name}")
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "folder")
    with unpacked([tmp_path / "folder", tmp_path / archive]) as found:
        assert [read_dataset(source, TASK).texts for source, _ in found] == [TEXTS] * 4


@pytest.mark.parametrize("name", ["big.csv.gz", "big.parquet"])
def test_the_size_limit_counts_what_is_unpacked(save, monkeypatch, name):
    frame = pd.DataFrame({"text": ["a" * 100] * 1000})
    path = save(frame.to_parquet() if "parquet" in name else gzip.compress(frame.to_csv().encode()), name).path
    monkeypatch.setattr(limits, "FILE_BYTES", 50_000)
    with pytest.raises(HasocError, match=r"Unpacked, .* above the limit"):
        read_dataset(path, TASK)
    assert sum(map(len, stream_posts(path, TASK, 500))) == 1000


@pytest.mark.parametrize(
    ("name", "message"),
    [("posts.csv.gz", "cannot be unpacked"), ("posts.parquet", "readable Parquet"), ("array.json", "not valid JSON")],
)
def test_a_file_that_was_cut_short_says_so(save, name, message):
    with pytest.raises(HasocError, match=message):
        read_dataset(save(SAVED[name]()[:-20], name), TASK)


@pytest.mark.parametrize("form", ["json", "parquet", "frame"])
def test_lists_and_nested_objects_become_columns(save, form):
    votes = [{"user": "a", "label": "x"}, {"user": "b", "label": "y"}]
    posts = [{"tags": ["p", "q\nr"], "by": {"id": 7}, "votes": votes}, {"tags": [], "by": {"id": 8}, "votes": []}]
    frame = pd.DataFrame(posts)
    source = save(json.dumps(posts) if form == "json" else frame.to_parquet(), "posts")
    assert rows(open_table(Source.of_frame(frame) if form == "frame" else source, None)) == [
        {"tags": "p\nq r", "by.id": "7", "votes.user": "a\nb", "votes.label": "x\ny"},
        {"tags": "", "by.id": "8", "votes.user": "", "votes.label": ""},
    ]


def test_a_dataframe_keeps_long_ids_and_rows_with_no_text():
    frame = FRAME.assign(text=["a", None], tweet_id=pd.array([IDS[0], None], "Int64")).set_index("ID")
    posts = read_dataset(Source.of_frame(frame), TASK)
    assert (posts.ids, posts.texts) == (list(map(str, IDS)), ["a", ""])
    assert posts.columns["tweet_id"] == [str(IDS[0]), ""]
    assert read_dataset(Source.of_frame(pd.DataFrame({"text": ["a", None, "b"]})), TASK).texts == ["a", "", "b"]


@pytest.mark.parametrize("zipped", [False, True])
def test_conversation_folders_are_one_table(cases, tmp_path, zipped):
    folder = cases / "tasks" / "ichcl"
    with unpacked([tmp_path / shutil.make_archive(tmp_path / "all", "zip", folder) if zipped else folder]) as found:
        [(source, _)] = found
        posts = rows(open_table(source, None))
    assert source.name.endswith("/train")
    assert [post["thread"] for post in posts] == ["000"] * 3 + ["100"] * 3 + ["200"] * 3
    first, comment, reply = posts[3:6]
    assert (first["context"], comment["context"]) == ("", first["tweet"])
    above = f"{first['tweet']}\n{comment['tweet']}"
    assert reply == {"tweet_id": "102", "tweet": "quite so", "context": above, "thread": "100", "label": "HOF"}


def test_the_real_conversations(real_data):
    with unpacked([real_data / "ichcl2021"]) as found:
        tables = {source.name.rpartition("/")[2]: rows(open_table(source, None)) for source, _ in found}
    sizes = {name: (len(posts), len({post["thread"] for post in posts})) for name, posts in tables.items()}
    assert sizes == {"train": (2819, 37), "test": (2092, 20)}
    assert sum(post["label"] == "HOF" for post in tables["train"]) == 1309


@pytest.mark.parametrize("content", ['text\na\n""\n\n \nb\n', '{"text": "a"}\n{"text": ""}\n\n{"text": "b"}\n'])
def test_case_21_an_empty_text_is_a_row_and_a_blank_line_is_none(save, content):
    assert [cells for _, cells in open_table(save(content), ["text"])] == [["a"], [""], ["b"]]


@pytest.mark.parametrize(
    "content", ["My run 2\n1,a\n2,b\n", "Results,\n\n1,a\n2,b\n", "sep=;\n1;a\n2;b\n", "Posts\n\nso it\ta\ngoes\tb\n"]
)
def test_a_title_above_a_file_with_no_header_is_passed_over(save, content):
    table = headerless_table(save(content), ["id", "label"])
    assert [cells[1] for _, cells in table] == ["a", "b"]
    assert table.title
    assert content.startswith(table.title)


def test_a_null_text_is_not_dropped(save):
    with pytest.raises(HasocError, match="row 2: no 'text'"):
        read_dataset(save('[{"text": "a"}, {"text": null}]', "posts.json"), TASK)


def test_a_first_row_that_may_be_a_post_is_not_taken_for_a_title(save):
    assert [cells[0] for _, cells in headerless_table(save("1,\n2,a\n3,b\n"), ["id", "label"])] == ["1", "2", "3"]
    with pytest.raises(HasocError, match=r"row 1: 'My posts' stands alone.*If it is a title"):
        headerless_table(save("My posts\nso it\ta\ngoes\tb\n"), ["text", "label"])


def test_the_declared_separator_is_tried_first(save):
    table = headerless_table(save("a\tb,NOT\n"), ["id", "label"], separator=",")
    assert rows(table) == [{"id": "a\tb", "label": "NOT"}]
