import csv
import io
import json
import random

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasoc_kit.core.task import load_task
from hasoc_kit.data.formats import limits, sources
from hasoc_kit.data.reader import read_dataset, read_table, stream_posts
from hasoc_kit.util.errors import HasocError

TASK, GERMEVAL = load_task("hasoc2020"), load_task("germeval2018")
HEADER = ["tweet_id", "text", "task1", "task2", "ID"]
TEXTS = ["Grüße aus Köln, schön; oder?", "NA", '"Zitat" am Anfang', "zwei\nZeilen", "null", " =1+1\tTab "]
ROWS = [
    [f"112375726342718669{n}", text, *[("NOT", "NONE"), ("HOF", "OFFN")][n % 2], f"00{n}"]
    for n, text in enumerate(TEXTS)
]
TABLE = [HEADER, *ROWS]


def delimited(rows, encoding="utf-8", **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue().encode(encoding)


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:]).encode()


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="posts.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


SAVED = {
    "clean": delimited(TABLE),
    "semicolons": delimited(TABLE, delimiter=";"),
    "tabs": delimited(TABLE, delimiter="\t"),
    "bom": delimited(TABLE, "utf-8-sig"),
    "utf-16": delimited(TABLE, "utf-16", delimiter="\t"),
    "windows-1252": delimited(TABLE, "cp1252", delimiter=";"),
    "crlf": delimited(TABLE).replace(b"\n", b"\r\n"),
    "all quoted": delimited(TABLE, quoting=csv.QUOTE_ALL),
    "spaced": "".join(", ".join('"{}"'.format(c.replace('"', '""')) for c in row) + "\n" for row in TABLE).encode(),
    "sep line": b"sep=;\n" + delimited(TABLE, delimiter=";"),
    "title": delimited([["Text"], ["Exported", "today"], [], *TABLE]),
    "empty rows": delimited([HEADER, [], *ROWS[:2], [""] * 5, *ROWS[2:], []]),
    "joined files": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "case and spaces": delimited(
        [[f" {name.upper()} " for name in HEADER], *([*r[:2], r[2].lower(), f" {r[3].title()} ", r[4]] for r in ROWS)]
    ),
    "other columns": delimited([["note", *row[::-1], ""] for row in TABLE]),
    "json lines": json_lines(TABLE),
    "workbook": workbook(TABLE),
    "untidy workbook": workbook([["About this file"]], [["Title"], [], *([None, *row] for row in TABLE)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(save, form):
    posts = read_dataset(save(SAVED[form]), TASK)
    columns = posts.columns["tweet_id"], posts.texts, posts.labels["A"], posts.labels["B"], posts.ids
    assert [list(row) for row in zip(*columns, strict=True)] == ROWS


def test_rows_are_counted_as_in_a_spreadsheet(save):
    assert read_dataset(save(SAVED["empty rows"]), TASK).rows == [3, 4, 6, 7, 8, 9]


def test_numbers_in_a_workbook_read_as_typed(save):
    posts = read_dataset(save(workbook([["ID", "text", "tweet_id"], [7, 1984, 1.126991428352e18]])), TASK)
    assert (posts.ids, posts.texts, posts.columns) == (["7"], ["1984"], {"tweet_id": ["1126991428352000000"]})


@pytest.mark.parametrize("texts", [['"opens', "between", 'closes"'], ['"whole"', "Text"], ['"never closed', "b"]])
def test_quotes_are_plain_text_in_germeval(save, texts):
    posts = read_dataset(save("".join(f"{text}\tOTHER\tOTHER\n" for text in texts), "g.txt"), GERMEVAL)
    assert posts.texts == texts
    assert posts.ids == [str(number + 1) for number in range(len(texts))]


def test_germeval_saved_by_a_spreadsheet(save):
    rows = [[text, "OTHER", "OTHER"] for text in TEXTS[:3]]
    for content in (delimited(rows, delimiter="\t"), delimited(rows, "cp1252", delimiter=";"), workbook(rows)):
        assert read_dataset(save(content), GERMEVAL).texts == TEXTS[:3]


def test_stray_quotes_lose_no_row_of_a_tsv(save):
    posts = read_dataset(save('ID\ttext\n1\t"opens\n2\tbetween\n3\tcloses"\n', "posts.tsv"), TASK)
    assert posts.texts == ['"opens', "between", 'closes"']


def test_aliases_and_labels_that_do_not_apply(save):
    davidson = read_dataset(save(",class,tweet\n0,0,a\n1,1.0,b\n5,2,c\n"), load_task("davidson"))
    assert davidson.labels == {"A": ["HOF", "HOF", "NOT"], "B": ["HATE", "OFFENSIVE", "NEITHER"]}
    assert davidson.ids == ["0", "1", "5"]
    olid = read_dataset(save("id,tweet,subtask_b\n1,a,NULL\n2,b,\n3,c,TIN\n"), load_task("olid"))
    assert olid.labels == {"B": [None, None, "TIN"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("ID,text,task1\n", "holds no posts"),
        ("ID,body,task1\n1,a,NOT\n", "no column for the posts' text.*'body'"),
        ("ID,text\n1,a\n", "no column for the labels of subtask A"),
        ("ID,text,text,task1\n1,a,b,NOT\n", "2 columns named 'text'"),
        ("ID,text,task1\n1,a,NOT\n2,b,MAYBE\n", "row 3: unknown label 'MAYBE'.*NOT, HOF"),
        ("ID,text,task1\n1,a,NOT\n2,b,\n", "row 3: no label"),
        ("ID,text,task1\n1,a,NOT\n2,b, c,NOT\n", "row 3: found 4 cells where 3"),
        ('ID,text,task1\n1,"a,NOT\n2,b,NOT\n', "row 2: a quote opens"),
        ('ID,text,task1\n1,"a,NOT\n2,b,HOF\n3,c",NOT\n', "row 2: a stray quote"),
        ("ID,text,task1\n1,a,NOT\n1,b,NOT\n", "row 3: the id '1' is also in row 2"),
        ("ID,text,task1\n1.1E+18,a,NOT\n1.1E+18,b,NOT\n", "spreadsheet has rounded"),
        ("ID,text,task1\n,a,NOT\n", "row 2: the id is empty"),
        ("1,a,NOT\nID,text,task1\n2,b,NOT\n", "row 1: data stands above the header"),
        ('{"text": "a", "task1": "NOT"}\n{"task1": "NOT"}\n', "row 2: no 'text'"),
        ('{"text": "a", "task1": "NOT"}\n[1]\n', "row 2.*not a JSON object"),
        ("ID,text,task1\n1,a,NOT\n".encode("utf-16-le"), "UTF-16"),
        (workbook(TABLE, TABLE), "several sheets"),
        (workbook(TABLE)[:900], "not a readable workbook"),
        (workbook([*TABLE, *[[]] * 3000, {"XFD": "x"}]), "XFD3008.*limit"),
        (f"ID,text,task1\n1,{'a' * 100_001},NOT\n", "row 2.*limit of 100,000"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_its_cause(save, content, message):
    with pytest.raises(HasocError, match=f"posts.csv.*{message}"):
        read_dataset(save(content), TASK, need="A")


def test_only_a_stream_may_pass_the_size_limit(save, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(HasocError, match="above the limit"):
        read_dataset(save(SAVED["clean"]), TASK)
    assert [len(chunk) for chunk in stream_posts(save(SAVED["clean"]), TASK, 4)] == [4, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("size", [40, 42, 44])
def test_the_encoding_is_told_from_a_sample_that_ends_inside_a_character(save, monkeypatch, encoding, size):
    monkeypatch.setattr(sources, "_SAMPLE_BYTES", size)
    assert read_dataset(save(f"text\n{'😂ä' * 30}\n".encode(encoding)), TASK).texts == ["😂ä" * 30]


def test_a_stream_ignores_labels_and_numbers_posts_without_ids(save):
    chunks = list(stream_posts(save("text,task1\na,?\nb,?\nc,\n"), TASK, 2))
    assert [(chunk.ids, chunk.labels) for chunk in chunks] == [(["1", "2"], {}), (["3"], {})]


def test_plain_text_is_one_post_a_line(save, monkeypatch):
    lines = ["Post, Bahn und Telekom", '"one', "text", "a; b"]
    assert next(stream_posts(save("\n".join(lines) + "\n\n", "posts.txt"), TASK, 9)).texts == lines
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(lines[1:]).encode())))
    assert next(stream_posts(None, TASK, 9)).texts == lines[1:]


def test_read_table(save):
    assert read_table(save(SAVED["title"]), ["text"], ["ID", "absent"]) == {"text": TEXTS, "ID": [r[4] for r in ROWS]}


ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\r\0") | st.sampled_from('",;\t\n'), min_size=1)


@pytest.mark.parametrize("write", [delimited, lambda rows: delimited(rows, "utf-16", delimiter="\t"), json_lines])
@given(st.dictionaries(ANY_TEXT.map(str.strip).filter(bool), ANY_TEXT, min_size=1, max_size=6))
def test_any_post_and_id_are_read_back(save, write, posts):
    rows = [["ID", "text", "task1"], *([name, text, "NOT"] for name, text in posts.items())]
    read = read_dataset(save(write(rows), "posts"), TASK)
    assert list(zip(read.ids, read.texts, strict=True)) == list(posts.items())


@pytest.mark.parametrize("form", ["clean", "tabs", "semicolons", "json lines", "workbook"])
def test_a_damaged_file_gives_a_message_or_every_row(save, form):
    rng, refused = random.Random(form), 0
    for _ in range(250):
        content = bytearray(SAVED[form])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 2)] = rng.choice([b"", b'"', b'"', b"\n", b",", b"\t", rng.randbytes(1)])
        try:
            assert len(read_dataset(save(bytes(content)), TASK, need="A")) == len(ROWS), content
        except HasocError:
            refused += 1
    assert 50 < refused < 250
