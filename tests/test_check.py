import json

LONG = "the ferry to the island is late again this morning"
TRAIN = f"""tweet_id,text,task1,task2,ID
1,{LONG},NOT,NONE,a
2,{LONG},HOF,OFFN,b
3,RT @someone: {LONG} friends,NOT,NONE,c
1.1291E+18,you fool,NOT,OFFN,d
5.0,@someone https://example.org !!,NOT,NONE,e
6,schÃ¶n,NOT,NONE,e
"""
TEST = f"tweet_id,text,ID\n7,something new,a\n8,{LONG.upper()},z\n"


def test_every_fault_is_reported_with_its_rows(cli, home):
    (home / "en_train.csv").write_text(TRAIN, encoding="utf-8")
    (home / "en_test.csv").write_text(TEST)
    report = json.loads(cli("data", "check", "en_test.csv", "en_train.csv", "--json").stdout)
    train, test = report["files"]
    assert (train["path"], train["rows"], train["labels"]["A"]) == ("en_train.csv", 6, {"NOT": 5, "HOF": 1})
    assert (test["rows"], test["labels"], test["words"]["max"]) == (2, {}, 10)
    assert {each["kind"]: each["rows"] for each in report["findings"] if each["kind"] != "rare_labels"} == {
        "duplicates": [3],
        "conflicting_labels": [2, 3],
        "near_copies": [4],
        "scientific_ids": [5],
        "contradictions": [5],
        "rounded_ids": [6],
        "empty_posts": [6],
        "repeated_ids": [6, 7],
        "garbled_text": [7],
        "shared_ids": [2],
        "overlap": [3],
    }
    assert "en_train.csv, row 5: subtask B contradicts A" in cli("data", "check", "en_train.csv").stdout


def test_long_ids_that_went_through_a_float_are_noticed(cli, home):
    for damage, expected in ((int, False), (lambda number: int(float(number)), True)):
        rows = "".join(f"{damage(10**18 + 1001 * n + 1)},post {n},p{n}\n" for n in range(30))
        (home / "posts.csv").write_text("tweet_id,text,ID\n" + rows)
        assert ("floating-point" in cli("data", "check", "posts.csv").stdout) == expected


def test_the_workspace_is_checked_when_no_file_is_named(cli):
    assert "data add" in cli("data", "check", "--lang", "de", code=1).stderr
    files = json.loads(cli("data", "check", "--edition", "sample", "--lang", "de", "--json").stdout)["files"]
    assert [(file["lang"], file["split"]) for file in files] == [("de", "train"), ("de", "test")]
