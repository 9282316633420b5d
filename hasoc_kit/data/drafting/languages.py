"""The language of a file, from its name, a column, its script and its commonest words."""

import unicodedata
from collections import Counter
from pathlib import PurePath

import regex

from hasoc_kit.data.drafting import names
from hasoc_kit.data.drafting.notes import Given, Notes, quoted
from hasoc_kit.data.drafting.samples import Sample
from hasoc_kit.data.file_names import words
from hasoc_kit.data.formats.table import filled, key

# Each language's code: its script as Unicode names it, its names in file names, and, if it shares the script, words
# that are frequent in it alone.
_LANGUAGES = {
    "en": ("LATIN", "english eng", "the and you that are this with they have what"),
    "de": ("LATIN", "german deutsch deu ger", "und der nicht das ist ich sie auch ein mit"),
    "es": ("LATIN", "spanish espanol spa", "el los las y pero muy una del es qué"),
    "fr": ("LATIN", "french fra", "les et est pas une des vous pour dans qui"),
    "it": ("LATIN", "italian ita", "il che di non per sono gli è della anche"),
    "pt": ("LATIN", "portuguese por", "não uma você com é em os um muito isso"),
    "nl": ("LATIN", "dutch nld", "het een niet van ik dat zijn voor maar ook"),
    "da": ("LATIN", "danish", "og det ikke jeg til på af har som så"),
    "pl": ("LATIN", "polish", "nie się jest że jak ale tak czy tylko już"),
    "tr": ("LATIN", "turkish", "bir ve bu için çok gibi ama daha kadar değil"),
    "id": ("LATIN", "indonesian", "yang dan itu ini tidak yg aku ada dari kamu"),
    "vi": ("LATIN", "vietnamese", "là không có của này thì mà được người cho"),
    "hi": ("DEVANAGARI", "hindi hin hinglish", "है के में और से नहीं हैं को"),
    "mr": ("DEVANAGARI", "marathi", "आहे आणि नाही आहेत काय हे पण या"),
    "ne": ("DEVANAGARI", "nepali nep", "छ र पनि छन् गर्न मा लाई भने"),
    "brx": ("DEVANAGARI", "bodo", "आरो नों आं दं बे नोंनि मोनसे जों"),
    "bn": ("BENGALI", "bengali bangla ben", "এবং আর করে থেকে জন্য আমার তোর কোন"),
    "as": ("BENGALI", "assamese", "আৰু কৰি তোৰ মোৰ নহয় হৈ বুলি কৰা"),
    "ar": ("ARABIC", "arabic ara", "في على الله يا هذا اللي أن لا"),
    "fa": ("ARABIC", "persian farsi", "که از را این به است رو برای"),
    "ur": ("ARABIC", "urdu", "ہے کے میں اور کی سے نہیں ہیں"),
    "ru": ("CYRILLIC", "russian rus", "что это как и он ты все его"),
    "uk": ("CYRILLIC", "ukrainian", "що це як і він ти від але"),
    "ta": ("TAMIL", "tamil tam tanglish", ""),
    "ml": ("MALAYALAM", "malayalam mal", ""),
    "kn": ("KANNADA", "kannada kan", ""),
    "te": ("TELUGU", "telugu tel", ""),
    "tcy": ("", "tulu", ""),
    "gu": ("GUJARATI", "gujarati guj", ""),
    "pa": ("GURMUKHI", "punjabi", ""),
    "or": ("ORIYA", "odia oriya", ""),
    "si": ("SINHALA", "sinhala", ""),
    "el": ("GREEK", "greek", ""),
    "he": ("HEBREW", "hebrew", ""),
    "am": ("ETHIOPIC", "amharic", ""),
    "th": ("THAI", "thai", ""),
    "ko": ("HANGUL", "korean", ""),
    "ja": ("HIRAGANA", "japanese", ""),
    "zh": ("CJK", "chinese", ""),
}
_CODES = {name: code for code, (_, spelt, _) in _LANGUAGES.items() for name in (code, *spelt.split())}
_ALSO_WORDS = {"it", "id", "as", "or", "am", "he", "da", "el", "si", "te", "th", "pt", "uk", "por", "ben"}
"""These name a language in a file's name only if its posts agree."""
SEVERAL = "mul"
"""The ISO code for posts in several languages."""


def is_language(word: str) -> bool:
    return word in _CODES


def find_languages(samples: list[Sample], given: Given, notes: Notes) -> list[str]:
    """Give each file its language, and return them all."""
    told = {sample: _language(sample, given) for sample in samples}
    allowed = list(dict.fromkeys(given.languages))
    found = list(dict.fromkeys(code for code, _, _ in told.values() if code and (not allowed or code in allowed)))
    # Files whose posts alone suggest a language are more likely of one language than of several.
    if not allowed and not any(sure for _, _, sure in told.values()):
        found = found[:1]
    languages = allowed or found or ["en"]
    for sample, (code, reason, sure) in told.items():
        sample.lang = code if code in languages else languages[0]
        if not allowed and code in languages:
            tell, fix = (notes.found, "") if sure else (notes.guessed, " --lang names another.")
            tell("languages", f"The language is {code}, by {reason}.{fix}")
        elif len(languages) > 1 and code not in languages:
            problem = f"Nothing tells which language {sample.source.name} is in."
            option = "that file under a name that holds its language"
            sample.lang = notes.choose(problem, option, languages)[0]
    if not allowed and not found:
        notes.guessed("languages", "Nothing tells the language, so en is assumed. --lang names another.")
    return languages


def _language(sample: Sample, given: Given) -> tuple[str | None, str, bool]:
    """The language, what tells it, and whether that is sure."""
    by_posts = language_of_posts(sample.cells("text"))
    for name, column in sample.columns.items():
        if names.LANGUAGE.fullmatch(key(name)):
            counts = Counter(_CODES.get(cell.lower(), cell.lower()) for cell in filled(column))
            main = [code for code, count in counts.most_common() if count > counts.total() / 10]
            if len(main) > 1:
                return SEVERAL, f"the column {name!r}, which mixes {quoted(main)}: one model learns them all", False
            if main and main[0] in _LANGUAGES:
                return main[0], f"the column {name!r}", True
    codes = _CODES | {code: code for code in given.languages}
    for part in PurePath(sample.source.name).parts[:-3:-1]:
        trusted = [word for word in words(part) if word not in _ALSO_WORDS or word in given.languages]
        named = {codes[word] for word in words(part) if word in codes and (word in trusted or codes[word] == by_posts)}
        if len(named := named - {"en"} or named) == 1:  # `tamil_english` is Tamil, mixed with English
            return named.pop(), "the files' names", True
    return by_posts, "the posts' script and commonest words", False


def language_of_posts(texts: list[str]) -> str | None:
    text = regex.sub(r"https?://\S+|[@#]\w+", " ", " ".join(texts[:: 1 + len(texts) // 500]).lower())
    scripts: Counter[str] = Counter()
    for letter, count in Counter(text).items():
        scripts[unicodedata.name(letter, "?").split()[0]] += count * letter.isalpha()
    # Posts in any language hold some Latin, and Japanese holds many Chinese characters.
    weights = {"LATIN": 0.3, "HIRAGANA": 5.0}
    script = max(scripts, key=lambda name: scripts[name] * weights.get(name, 1), default="?")
    rivals = {code: frequent.split() for code, (own, _, frequent) in _LANGUAGES.items() if own == script}
    counts = Counter(regex.findall(r"\w+", text))
    shares = {code: sum(counts[word] for word in each) / max(1, counts.total()) for code, each in rivals.items()}
    best = max(shares, key=lambda code: shares[code], default=None)
    return best if best and (script != "LATIN" or shares[best] > 0.03) else None
