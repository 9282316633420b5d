import json

import pytest

from hasoc_kit.core.task import Task, load_task, task_files
from hasoc_kit.data.store import load_split
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

SMALLEST = 'languages = ["es"]\n[subtasks.A]\ncolumns = ["label"]\nlabels = ["no", "sí"]\n'


@pytest.mark.parametrize("name", task_files())
def test_a_built_in_task_survives_json_and_is_listed(cli, name):
    task = load_task(name)
    assert Task.from_dict(json.loads(cli("tasks", "show", name, "--json").stdout)) == task
    assert task.subtask("a").neutral not in task.subtask("A").hateful
    assert name in cli("tasks", "list").stdout


def test_subtasks_depend_on_the_language():
    task = load_task("hasoc2019")
    assert [subtask.name for subtask in task.subtasks_for("de")] == ["A", "B"]
    with pytest.raises(HasocError, match=r"no subtask 'C'.*A, B"):
        task.subtask("C", "de")
    with pytest.raises(HasocError, match=r"no language 'fr'.*en, de, hi"):
        task.subtasks_for("fr")


def test_a_workspace_overrides_a_built_in_task(home):
    (home / "tasks").mkdir()
    (home / "tasks/olid.toml").write_text(SMALLEST, encoding="utf-8")
    assert load_task("olid", Workspace(home)).languages == ("es",)
    assert load_task("olid").languages == ("en",)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("nuetral = 'no'", "unknown field `nuetral`"),
        ("neutral = 'none'", "none is not among the labels"),
        ("parent = 'Z'", "parent of A"),
        ("[run_file]\ncells = ['id', 'label', 'user']", "holds user"),
        ("[run_file]\nname = '{group}.csv'", "only these in braces"),
        ("[dialect]\nline = '('", "not a regular expression"),
        ("[", "not valid TOML"),
    ],
)
def test_a_faulty_task_file_names_its_fault(cli, home, addition, message):
    (home / "own.toml").write_text(SMALLEST + addition, encoding="utf-8")
    assert message in cli("tasks", "show", "own.toml", code=1).stderr


@pytest.mark.parametrize(
    ("header", "row", "labels"),
    [
        ("nr;mensaje;tipo\n", "{n};el mensaje número {n};{label}\n", [("bueno", "malo")]),
        ("", "el mensaje número {n}\t{label}\n", [("bueno", "malo")]),
        ("", '{{"cuerpo": "el mensaje número {n}", "tipo": "{label}"}}\n', [("bueno", "malo")]),
        ("", "__label__{label} el mensaje número {n}\n", [("bueno", "malo")]),
        ("", "{label} el mensaje número {n}\n", [("bueno", "malo")]),
        ("", "{label}:x el mensaje número {n}\n", [("bueno", "malo"), ("bueno:x", "malo:x")]),
    ],
)
def test_a_drafted_task_reads_its_file(cli, home, header, row, labels):
    rows = (row.format(n=n, label="malo" if n % 2 else "bueno") for n in range(8))
    (home / "datos.txt").write_text(header + "".join(rows), encoding="utf-8")
    cli("tasks", "new", "foro", "--from", "datos.txt", "--lang", "es", "--neutral", "bueno")
    cli("data", "add", "datos.txt")
    task = load_task("foro", Workspace(home))
    assert [subtask.labels for subtask in task.subtasks.values()] == labels
    assert (task.subtask("A").neutral, task.subtask("A").hateful) == ("bueno", ("malo",))
    posts = load_split(Workspace(home), task, "es", "train")
    assert posts.texts == [f"el mensaje número {n}" for n in range(8)]
    assert posts.labels["A"] == ["bueno", "malo"] * 4


def test_a_draft_merges_spellings_finds_the_hierarchy_and_overwrites_nothing(cli, home):
    rows = ["a,none,NULL", "b,None ,NULL", "c,none,NULL", "d,rude,mild", "e,rude,harsh", "f,rude,mild"]
    (home / "own.csv").write_text("\n".join(["text,task_a,task_b", *rows]))
    cli("tasks", "new", "own", "--from", "own.csv")
    first, second = load_task("own", Workspace(home)).subtasks.values()
    assert (first.labels, first.neutral) == (("none", "rude"), "none")
    assert (second.parent, second.implies) == ("A", {"harsh": "rude", "mild": "rude"})
    assert "--replace" in cli("tasks", "new", "own", "--from", "own.csv", code=1).stderr
    assert "cannot name" in cli("tasks", "new", "../own", "--from", "own.csv", code=1).stderr
