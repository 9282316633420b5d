"""Run files and zips of them, checked as a leaderboard would check them."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from hasoc_kit.core.posts import Posts
from hasoc_kit.core.run_format import RunFormat
from hasoc_kit.data.findings import Finding, count, repeats
from hasoc_kit.data.formats.archives import is_archive, is_clutter, members
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.submission import checks
from hasoc_kit.submission.answers import answer_faults
from hasoc_kit.submission.form import Form
from hasoc_kit.submission.form_checks import form_faults, name_faults
from hasoc_kit.submission.reference import Reference
from hasoc_kit.submission.runfile import RunFile, generic_format, read_run_file
from hasoc_kit.util.errors import HasocError, listing
from hasoc_kit.util.workspace import Workspace


@dataclass
class Validation:
    files: list[dict[str, str | int]] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def valid(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def validate(
    paths: Iterable[Path],
    test: Path | None = None,
    *,
    edition: str | None = None,
    lang: str | None = None,
    subtask: str | None = None,
    format: str | None = None,
    split: str = "test",
    workspace: Workspace | None = None,
) -> Validation:
    """Every fault of every file. Without `test`, each is held against that `split` in the workspace."""
    reference, result, runs = Reference(Workspace.find(workspace), test, edition, lang, split), Validation(), []
    with tempfile.TemporaryDirectory() as scratch:
        sources = []
        for given in map(Source.of, paths):
            sources += run_files_in(given, Path(scratch))
            result.findings += _zip_faults(given) if is_archive(given) else ()
        for source in sources:
            task = reference.task(source)
            has_leaderboard = any(task.run_file_of(name) != RunFormat() for name in task.subtasks)
            own_format = format or (None if has_leaderboard else generic_format(source, task))
            forms = Form.all(task, own_format)
            try:
                run = read_run_file(source, task, subtask, own_format)
                result.findings += [*form_faults(run), *name_faults(run, forms)]
            except HasocError as error:
                message = str(error).removeprefix(source.name).lstrip(", ")
                result.findings.append(Finding(source.name, "unreadable", message))
                continue
            for part in run.parts():
                posts = reference.posts(task, part)
                result.findings += [each for each in _content_faults(part, posts) if each not in result.findings]
                runs.append(part)
            held = ", ".join(form.subtask.name for form in run.forms)
            described = {"edition": task.name, "task": held, "test": posts.source}
            result.files.append({"path": source.name, **described, "rows": len(run.posts)})
    for upper, lower in permutations(runs, 2):
        if upper.form.task.name == lower.form.task.name and lower.form.subtask.parent == upper.form.subtask.name:
            result.findings += _contradictions(upper, lower)
    return result


def run_files_in(source: Source, scratch: Path) -> list[Source]:
    """The file itself, or a zip's members."""
    if not is_archive(source):
        return [source]
    return members(source, scratch, None, lambda name: not name.endswith("/") and not is_clutter(name))


def _content_faults(run: RunFile, posts: Posts) -> Iterator[Finding]:
    yield from answer_faults(run, exact=True)
    yield from checks.damaged_ids(run)
    for check in (checks.row_faults, checks.needless_rows, checks.order_faults, checks.changed_ids):
        yield from check(run, posts)


def _zip_faults(source: Source) -> Iterator[Finding]:
    with zipfile.ZipFile(source.path) as archive:
        names = [name.replace("\\", "/") for name in archive.namelist()]
    if nested := [name for name in names if "/" in name or is_clutter(name)]:
        message = (
            f"the zip holds a folder or a hidden file ({listing(nested, 3)}), and leaderboards read only a flat zip. "
            "Zip the files themselves, or use `hasoc-kit predict --zip`."
        )
        yield Finding(source.name, "zip_layout", message)
    if not names or repeats(names):
        yield Finding(source.name, "zip_layout", "the zip is empty or holds a name twice. Zip each run file once.")


def _contradictions(upper: RunFile, lower: RunFile) -> Iterator[Finding]:
    """A warning: leaderboards score each subtask alone, and gold labels contradict each other too."""
    subtask = lower.form.subtask
    parents = zip(upper.posts.ids, upper.cells.get(f"label:{subtask.parent}", ()), strict=False)
    # A subtask that applies under only some labels is asked what a post would be, even if its parent says otherwise.
    above = {name: label for name, label in parents if label in subtask.implies.values()}
    rows = zip(lower.posts.rows, lower.posts.ids, lower.cells.get(f"label:{subtask.name}", ()), strict=False)
    wrong = [
        (row, name, label) for row, name, label in rows if name in above and subtask.contradicts(label, above[name])
    ]
    if wrong:
        _, name, label = wrong[0]
        message = (
            f"subtask {subtask.name} contradicts {subtask.parent} ({upper.source.name}) in {count(len(wrong), 'row')}, "
            f"such as {label} under {above[name]}."
        )
        yield Finding(lower.source.name, "contradictions", message, [row for row, _, _ in wrong], "warning")
