"""Likely label errors, on labels that were made wrong on purpose."""

import numpy as np
import openpyxl
import pytest
from report_posts import embedded, write_task

from hasoc_kit import api
from hasoc_kit.core.targets import Target
from hasoc_kit.report.suspects import run_weights, suspects
from hasoc_kit.scoring.scorecard import Answers

LABELS = ("calm", "rude", "vile")


def answers(given, probabilities):
    shares = np.eye(len(LABELS))[given] if np.ndim(given) == 1 else np.array(given)
    return Answers(Target("A", LABELS), shares.argmax(1), shares, np.array(probabilities))


def test_planted_noise_heads_the_list_beside_a_weak_run(cli, home):
    random, planted, rows = np.random.RandomState(0), set(), []
    for number in range(300):
        kind, cued = number % 3, number % 10 < 8  # posts without a cue are hard, but rightly labelled
        filler = " ".join(f"w{word}" for word in random.randint(50, size=3))
        if wrong := number % 20 == 0:
            planted.add(f"p{number}")
        rows.append(
            [f"p{number}", f"{['lovely day', 'rotten fool', 'scum'][kind] * cued} {filler}", LABELS[kind - wrong]]
        )
    given = write_task(home, "noisy", LABELS, rows)
    for name, c in (("usual", 2), ("weak", 1e-4)):
        api.train(model="linear", name=name, c=c, **given)

    def listed(*options):
        cli("report", "--heat-maps", 0, "--output", "r.html", "--errors", "e.xlsx", *options)
        (group,) = embedded(home / "r.html")
        ids = [group["posts"][str(each["post"])][0] for each in group["suspects"]]
        assert ids == [row[1] for row in openpyxl.load_workbook(home / "e.xlsx").worksheets[1].values][1:]
        return ids, [each["preferred"][1] for each in group["suspects"]]

    ids, probabilities = listed()
    assert set(ids[: len(planted)]) == planted < set(ids)
    sure, _ = listed("--confident", 0.6)
    assert sure and sure == [post for post, each in zip(ids, probabilities, strict=True) if each >= 0.6] != ids
    assert listed("--confident", 1)[0] == []
    assert "a lower <code>--confident</code> lists more" in (home / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("other", ["timid", "random", "hard labels", "knows the labels"])
def test_no_kind_of_run_spoils_the_list(other):
    random, right = np.random.RandomState(0), np.arange(600) % 3
    given = (right + (np.arange(600) < 30)) % 3
    good = 0.5 * np.eye(3)[right] + 0.5 * random.dirichlet([2] * 3, 600)
    others = {
        "timid": 0.01 * good + 0.33,
        "random": random.dirichlet([0.2] * 3, 600),
        "hard labels": np.eye(3)[np.where(random.rand(600) < 0.4, random.randint(3, size=600), right)],
        "knows the labels": np.eye(3)[given],
    }
    runs = [answers(given, good), *[answers(given, others[other])] * 3]
    assert {each.post for each in suspects(runs)[:30]} == set(range(30))
    assert run_weights(runs)[0] > 0.9


def test_like_runs_count_alike_and_the_widest_lead_comes_first():
    first = answers([0, 0, 0, 0], [[0.3, 0.7, 0], [0.1, 0.2, 0.7], [0.4, 0.6, 0], [1, 0, 0]])
    second = answers([0, 0, 0, 0], [[0.3, 0.7, 0], [0.1, 0.2, 0.7], [1, 0, 0], [0.4, 0.6, 0]])
    assert run_weights([first, second]) == pytest.approx([0.5, 0.5])
    assert [(each.post, each.preferred) for each in suspects([first, second])] == [(1, 2), (0, 1)]


def test_either_of_two_tied_labels_is_right():
    run = answers([[0.5, 0.5, 0]] * 2, [[0.1, 0.8, 0.1], [0.1, 0.3, 0.6]])
    assert [(each.post, each.given, each.given_probability) for each in suspects([run])] == [(1, 1, 0.3)]
