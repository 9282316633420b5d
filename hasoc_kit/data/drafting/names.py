"""What the names of columns and labels usually mean in shared tasks. Patterns match a name's `key`."""

import re

from hasoc_kit.data.layout import ID_NAMES, TEXT_NAMES

_ABUSE = (
    "hate|hass|hof|^hs$|^off|offens|ofens|tox|abus|racis|sexis|misog|aggress|agres|insult|threat|obscen|profan|vulgar"
    "|bully|harass|violen|phobi|odio|rude|derogat|hostil|harm"
)
_NEGATION = "^(0|no|not|non|un|kein|nicht|sin|nao)"

TEXT = (*TEXT_NAMES, "full_text", "ocr", "content", "message", "body", "description", "texto", "texte", "testo")
"""In order of preference."""
TEXT_LIKE = re.compile("text|tweet|comment|post|sentence|message|transcri|caption|utterance|reply|review|tokens")
TEXT_REWORKED = re.compile("clean|process|translat|normali|lemma|stem")
HEADERS = (*TEXT, *ID_NAMES, "ids", "label", "labels")
"""A first row that holds one of these is a header."""

ID = re.compile(r"ids?|(s|sl|sr|serial|row)?(no|nr|num|number)|idx|index|key|uu?id|guid|(file|image|img)(name)?")
NOT_ID = re.compile("user|author|annotator|parent|reply|thread|conv|root|forum|article|video|templ|label|class")
CONTEXT = re.compile(
    r"(context|parent|previous|prev|preceding|root)(text|tweet|comment|post|body|message|sentence)?s?"
    r"|(article|news|video|thread|post)?(title|headline)"
)
THREAD = re.compile(r"(thread|conversation|conv|dialog|dialogue)(id)?")
GROUP = re.compile(r"(root|link|submission|article|video|doc|document|group|parent)id")
SPLIT = re.compile(r"(data)?(split|set|subset|partition)")
LANGUAGE = re.compile("lang|language|idioma")

LABEL = re.compile(r"label|^class|^(sub)?task|^sub\d|gold|coarse|^fine|etiqueta|^y$|^annotations?$|^votes$")
ABUSE = re.compile(_ABUSE)
LABEL_LIKE = re.compile(
    _ABUSE + "|categ|target|whom|type|sentiment|polarity|emotion|stance|sarcas|iron|humou?r|stereo|sever|intensit"
)
METADATA = re.compile(
    r".*(annotator|rater|worker|coder)s?(\d+|user|name|id|age|gender|count)?|.*(confidence|agreement|count|date|time|url)"
    r"|.*((?<!ab)user|username)|(user|author|num|number|n(?=comments|votes))(?!.*label).*|(is)?(retweet|verified|reply).*"
    r"|(is)?(test|train)|k?fold|round|batch"
    r"|source|platform|media|location|domain|topic|keywords?|country|year|month|day|likes|std|length|subreddit|createdat"
)
SPANS = re.compile(r".*(spans?|offsets?|rationales?|(ner|bio|iob)(tags?)?)|(span|char)?(start|end)(idx|index|char)?")
GRADED = re.compile("level|sever|intensit|degree|score")
NEGATED_ABUSE = re.compile(f"(is)?(no|not|non)({_ABUSE}).*|(is)?(normal|neutral|clean|neither|none)")

NEUTRAL = (
    re.compile(f"{_NEGATION}.*({_ABUSE.replace('^', '')}).*"),
    re.compile(r"0?(no|not|non|nein|kein|keine|nothing|neither|normal|clean|harmless|benign|safe|ok|nag|nen|ngen|n)"),
    re.compile(r"0?(none|ninguno|ninguna|nessuno|neutral|neutro|appropriate|acceptable|absent|false)"),
)
"""The label of harmless posts, the surest first."""
NEGATION = re.compile(r"(no|not|non|none)[\s_-].+", re.IGNORECASE)
"""This one matches a label as it is spelt."""
FILLERS = ("null", "n/a", "na", "nan", "-", "not applicable", "not_applicable")
"""Cells that say that a subtask does not apply to a post."""

VOTE_RULES = {"disagree": "disagree", "maj": "most", "most": "most", "one": "any", "any": "any", "all": "all"}
"""Words in the name of a run file's column, and the rule that derives it from annotators' votes."""
