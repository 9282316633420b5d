"""What `predict` asks before it writes: which format fits, what the file needs, and what it is called."""

import re
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.task import Task
from hasoc_kit.core.task_schema import LANGUAGE_NAMES
from hasoc_kit.submission.form import Form
from hasoc_kit.submission.tables import format_of
from hasoc_kit.util.errors import HasocError


def can_write(task: Task, posts: Posts, format: str | None = None, subtask: str | None = None) -> bool:
    """Whether the posts have the columns that the format copies. One that stands in for the ids counts only once."""
    form = Form.of(task, subtask, format) if subtask else Form.all(task, format)[0]
    taken = posts.ids if "id" in form.cells else None
    return all(posts.columns.get(name, taken) != taken for name in form.extra)


def suits(task: Task, subtask: str, path: Path, format: str | None = None) -> bool:
    """Whether a file in the edition's own format, or in `format`, is what the extension of `path` promises."""
    asked, declared = format_of(path), Form.of(task, subtask, format).declared
    if asked is None or path.suffix.lower() == Path(declared.name).suffix.lower() != ".csv":
        return True
    if declared.syntax in ("csv", "plain"):
        return asked == ("tsv" if declared.separator == "\t" else "csv")
    return asked == declared.syntax


def subtasks_in_file(task: Task, lang: str, subtask: str, format: str | None = None) -> list[str]:
    """The subtasks whose predictions this subtask's run file holds: several, if the edition's file is joint."""
    return [each.name for each in _form_in(task, lang, subtask, format).subtasks]


def run_file_name(task: Task, lang: str, subtask: str, *, team: str, number: int, format: str | None = None) -> str:
    """The subtasks of a joint file all get the same name."""
    form = _form_in(task, lang, subtask, format)
    if not re.fullmatch(r"\w[\w.-]{0,63}", team):
        raise HasocError(f"The team name {team!r} cannot stand in a file name. Use up to 64 letters, digits, - and _.")
    language = LANGUAGE_NAMES.get(lang, lang)
    return form.declared.name.format(
        **form.fields, team=team, number=number, lang=lang, LANG=lang.upper(), language=language
    )


def _form_in(task: Task, lang: str, subtask: str, format: str | None) -> Form:
    offered = [name for name, each in task.subtasks.items() if lang in each.languages or not each.languages]
    return Form.of(task, subtask, format, among=offered)
