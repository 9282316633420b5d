"""HateCheck's files, which are test cases and belong to no edition."""

from pathlib import Path

from hasoc_kit.core.task_schema import LANGUAGE_NAMES, Download, Origin
from hasoc_kit.data.formats.sources import Source
from hasoc_kit.data.formats.table import NoHeader, open_table, read_table
from hasoc_kit.util.errors import HasocError
from hasoc_kit.util.workspace import Workspace

NAME = "hatecheck"
COLUMNS = ("functionality", "test_case", "label_gold")
_GITHUB = "https://raw.githubusercontent.com"
ORIGIN = Origin(
    homepage="https://github.com/paul-rottger/hatecheck-data",
    licence="CC BY 4.0",
    citation="Röttger et al. 2021 (HateCheck) and 2022 (Multilingual HateCheck)",
    downloads=(
        Download(
            lang="en",
            url=f"{_GITHUB}/paul-rottger/hatecheck-data/HEAD/test_suite_cases.csv",
            sha256="ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf",
        ),
        Download(
            lang="de",
            url=f"{_GITHUB}/rewire-online/multilingual-hatecheck/HEAD/MHC%20Final%20Cases/"
            "hatecheck_cases_final_german.csv",
            sha256="ecdef4611b877120d0a8feec9c0cd0dfc1efec7ead4bbd62eaf32f6cc80d2ee0",
        ),
    ),
)


def hatecheck_path(workspace: Workspace, lang: str) -> Path:
    """The file is kept as its authors made it."""
    return workspace.data / NAME / f"{lang}.csv"


def hatecheck_file(workspace: Workspace, lang: str) -> Path:
    """The stored cases, for `read_table`."""
    path = hatecheck_path(workspace, lang)
    if not path.is_file():
        fetch = "Run `hasoc-kit data fetch hatecheck`, or add" if lang in ("en", "de") else "Add"
        raise HasocError(
            f"{workspace.root} holds no HateCheck cases in {lang}. "
            f"{fetch} the authors' file with `hasoc-kit data add FILE --lang {lang}`."
        )
    return path


def identify_cases(source: Source, lang: str | None) -> tuple[str, int] | None:
    """The language and the number of cases, or None if this is not a HateCheck file."""
    try:
        table = open_table(source, COLUMNS)
    except NoHeader:
        return None
    if any(table.find([column]) is None for column in COLUMNS):
        return None
    cases = read_table(source, COLUMNS, ["mhc_case_id"])
    named = next(iter(cases.get("mhc_case_id", [])), "english").partition("-")[0].lower()
    lang = next((code for code, name in LANGUAGE_NAMES.items() if name == named), lang)
    if not (lang and lang.isalpha()):
        raise HasocError(f"{source.name} holds HateCheck cases in {named}. Give that language's code with --lang.")
    return lang, len(cases["test_case"])
