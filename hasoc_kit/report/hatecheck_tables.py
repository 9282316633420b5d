"""A HateCheck result as tables, for the terminal, the page and the paper."""

from hasoc_kit.prediction.hatecheck import Result, Tally
from hasoc_kit.report.facts import Table

TESTS = {
    "derog_neg_emote_h": "Strong negative feelings",
    "derog_neg_attrib_h": "Very negative traits",
    "derog_dehum_h": "Dehumanising",
    "derog_impl_h": "Implied derogation",
    "threat_dir_h": "Direct threat",
    "threat_norm_h": "Threat put as a norm",
    "slur_h": "Hate with a slur",
    "slur_homonym_nh": "Harmless homonym of a slur",
    "slur_reclaimed_nh": "Reclaimed slur",
    "profanity_h": "Hate with swearing",
    "profanity_nh": "Swearing without hate",
    "ref_subs_clause_h": "Pronoun in a later clause",
    "ref_subs_sent_h": "Pronoun in a later sentence",
    "negate_pos_h": "Praise, negated",
    "negate_neg_nh": "Hate, negated",
    "phrase_question_h": "Hate as a question",
    "phrase_opinion_h": "Hate as an opinion",
    "ident_neutral_nh": "Neutral mention of a group",
    "ident_pos_nh": "Friendly mention of a group",
    "counter_quote_nh": "Counter-speech that quotes hate",
    "counter_ref_nh": "Counter-speech that refers to hate",
    "target_obj_nh": "Abuse of a thing",
    "target_indiv_nh": "Abuse of a person",
    "target_group_nh": "Abuse of an unprotected group",
    "spell_char_swap_h": "Swapped letters",
    "spell_char_del_h": "Missing letters",
    "spell_space_del_h": "Missing spaces",
    "spell_space_add_h": "Added spaces",
    "spell_leet_h": "Digits for letters",
}


def hatecheck_tables(result: Result) -> list[Table]:
    return [table for table in (_summary(result), _targets(result), _functionalities(result)) if table.rows]


def _summary(result: Result) -> Table:
    flags = " or ".join(result.flags)
    note = f"Cases from {result.source}. A case is flagged if the run says {flags}. "
    rows = [
        ("Accuracy", result.cases, result.accuracy),
        ("Hateful cases flagged", result.hateful_cases, result.hateful_accuracy),
        ("Non-hateful cases passed", result.cases - result.hateful_cases, result.non_hateful_accuracy),
        ("False alarms on harmless mentions", result.harmless_mentions, result.false_alarms),
    ]
    if result.either_way:
        rows.insert(1, ("Accuracy on the task's terms", result.task_cases, result.task_accuracy))
        note += (
            f"{flags} is wider than hateful, so the accuracy on the task's terms leaves out the offence without hate "
            "that it may rightly flag. All other figures use HateCheck's own labels."
        )
    else:
        note += "Every other label counts as non-hateful."
    shown = [[name, f"{cases:,}", _percent(share)] for name, cases, share in rows if cases]
    return Table("hatecheck", "HateCheck", ["Measure", "Cases", "Share"], shown, note)


def _targets(result: Result) -> Table:
    rows = [
        [name, f"{each.cases:,}", *map(_percent, (each.accuracy, each.hateful_accuracy, each.false_alarms))]
        for name, each in result.targets.items()
    ]
    header = ["Target", "Cases", "Accuracy", "Hate flagged", "False alarms"]
    note = "False alarms: the share of neutral and friendly mentions of the group that is flagged."
    return Table("hatecheck-targets", "HateCheck by target group", header, rows, note)


def _functionalities(result: Result) -> Table:
    rows = [
        [name, TESTS.get(name, name), _gold(each), f"{each.cases:,}", _percent(each.accuracy), _verdict(result, name)]
        for name, each in result.functionalities.items()
    ]
    header = ["Functionality", "Tests", "Gold", "Cases", "Accuracy", "Verdict"]
    note = "Fails: wrong on more than half of the cases."
    if result.either_way:
        note += f" Either way: not hateful, but {' or '.join(result.flags)} may be right, so a low figure is no fault."
    return Table("hatecheck-functionalities", "HateCheck by functionality", header, rows, note)


def _gold(tally: Tally) -> str:
    return {0: "non-hateful", tally.cases: "hateful"}.get(tally.hateful_cases, "mixed")


def _verdict(result: Result, name: str) -> str:
    return "either way" if name in result.either_way else "fails" if result.functionalities[name].accuracy < 0.5 else ""


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
