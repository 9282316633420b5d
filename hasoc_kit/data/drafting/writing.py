"""A draft as the text of a task file, with each guess as a comment above the line that it is about."""

import re
import textwrap
from typing import Any

import tomli_w

from hasoc_kit.data.drafting.notes import Note

_PREFACE = "# Drafted by `hasoc-kit tasks new`: check each comment below. docs/tasks.md describes every key.\n"
_SHORT_LIST = re.compile(r'\[\n((?: +".*",\n){1,12})\]')
_RUN_FILE = """
# Run files will hold id,label. If the organisers want something else, draft again with --sample-submission FILE, or
# add a table like this one. Nothing has to be trained again.
#
# [run_file]
# name = "{team}_{subtask}_{number}.tsv"
# header = ["id", "prediction"]
# cells = ["id", "label"]
# separator = "\\t"
"""


def task_text(declared: dict[str, Any], notes: list[Note]) -> str:
    waiting = [note for note in notes if note.kind != "found" and note.key]
    lines, table = [], ""
    for line in _SHORT_LIST.sub(_on_one_line, tomli_w.dumps(declared)).replace("\t", "\\t").split("\n"):
        if header := re.fullmatch(r"\[+([\w.]+)\]+", line):
            table = here = header[1]
        else:
            here = f"{table}.{line.partition(' = ')[0]}".lstrip(".")
        due = [note for note in waiting if f"{here}.".startswith(f"{note.key}.")]
        waiting = [note for note in waiting if note not in due]
        lines += [*map(_comment, due), line]
    has_run_file = any("run_file" in each for each in (declared, *declared["subtasks"].values()))
    return _PREFACE + "\n".join([*map(_comment, waiting), *lines]) + ("" if has_run_file else _RUN_FILE)


def _on_one_line(match: re.Match[str]) -> str:
    joined = " ".join(line.strip() for line in match[1].split("\n")).rstrip(", ")
    return f"[{joined}]" if len(joined) < 100 else match[0]


def _comment(note: Note) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in note.text)
    return textwrap.fill(text, 120, initial_indent=f"# {note.kind.capitalize()}: ", subsequent_indent="#   ")
