"""Invented, model-written tasks for the report's tests."""

import csv
import json
import re

import numpy as np

from hasoc_kit import api

LONG = "2.3 dehumanising attacks & overt objectification of a person or of a whole protected group of people"
MANY = [LONG, *(f"kind of abuse {letter}" for letter in "abcdefghijklm")]
ARABIC = "@user هذا كلام عادي جدا، أليس كذلك؟"
CALM, RUDE = "<b>$calm_&%$", "=गाली#\\x"
TASK = f"""title = "<i>R&D</i> 100% 😀"
languages = ["en"]
columns = {{ id = ["id"] }}
[subtasks.A]
columns = ["label"]
labels = ['{CALM}', '{RUDE}']
neutral = '{CALM}'
"""
CUE = "rotten fool, rotten fool"
# Rude posts that are labelled calm, so every run gets them wrong.
PLANTED = {
    "1234567890123456789": f"{CUE} </script><img src=x onerror=\"document.title='run'\"><!-- {CUE}",
    "007": f'=HYPERLINK("http://example.org") {CUE}',
    "1E5": "😀😀 Größe &amp; {{ 7*7 }}\n" + CUE,
    "=1+1": f"<r>{CUE} & co</r>",
}


def write_task(folder, name, labels, rows, header=("id", "text", "label"), columns="", subtask=""):
    """Writes a task file and its posts, and gives the arguments of `api.train` for them."""
    with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    task = f'languages = ["en"]\n[columns]\nid = ["id"]\n{columns}\n[subtasks.A]\ncolumns = ["label"]\n'
    (folder / f"{name}.toml").write_text(f"{task}labels = {json.dumps(labels)}\n{subtask}", encoding="utf-8")
    return {"edition": str(folder / f"{name}.toml"), "train": folder / f"{name}.csv", "folds": 2, "workspace": folder}


def markup_task(folder):
    """The arguments of `api.train` for posts that hold markup. A third are noise, so that there are many errors."""
    random = np.random.RandomState(0)
    rows = [[post, text, CALM] for post, text in PLANTED.items()]
    for number in range(240):
        filler = " ".join(f"w{word}" for word in random.randint(60, size=4))
        cue, label = [(CUE, RUDE), ("lovely day", CALM), ("", [CALM, RUDE][number % 2])][number % 3]
        markup = "".join(random.choice(list("<>/=\"&;.!-'(){}"), 6)) if cue == CUE else ""  # so markup is not calm
        rows.append([f"p{number}", f"{cue} {filler} {markup}".strip(), label])
    with (folder / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "text", "label"], *rows])
    (folder / "odd.toml").write_text(TASK, encoding="utf-8")
    return {"edition": str(folder / "odd.toml"), "train": folder / "posts.csv", "folds": 3, "workspace": folder}


def many_classes(folder):
    """Two runs on 14 classes. One post in four has another class's cue, so there are many errors."""
    random, rows = np.random.RandomState(0), [["post_de_arabic", ARABIC, MANY[3]]]
    for number in range(280):
        kind = number % len(MANY)
        cue = kind if random.rand() < 0.75 else random.randint(len(MANY))
        filler = " ".join(f"w{word}" for word in random.randint(40, size=3))
        rows.append([f"post_de_{number}", f"{'abcfghijklmnop'[cue] * 3}x {filler}", MANY[kind]])
    given = write_task(folder, "many", MANY, rows)
    return [api.train(model="linear", name=name, c=c, **given) for name, c in (("strong", 2), ("weak", 1e-4))]


def embedded(path):
    """The data that a page holds for its script."""
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"), re.DOTALL)[1])
