"""Words to text and back, in step with spaCy's English tokeniser but without needing it.

Length is counted in spaCy tokens, so two words are joined only where spaCy would split them again.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

DASH = "\u2013"
SENTENCE_ENDS = frozenset({".", "!", "?", "..."})

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_WHOLE = frozenset({"mr.", "mrs.", "ms.", "dr.", "st.", "vs.", "a.m.", "p.m.", "o'clock", ":)", ":(", ";)"})
_WORD = r"[^\W\d_]+|\d+(?:st|nd|rd|th)|\d+(?:[.,:/]\d+)*"
_CURRENCIES = frozenset("$£€")
_CLOSERS = SENTENCE_ENDS | frozenset(",;:)%")
_PRONOUNS = "i you he she it we they who what where how there that"
# A clitic, and the words it may follow. "'s" follows any word.
_HOSTS = {
    clitic: frozenset(hosts.split())
    for clitic, hosts in {
        "n't": "ai are ca could did do does had has have is might must need should was were wo would",
        "'m": "i",
        "'re": "you we they who what there",
        "'ve": "i you we they who what could might must should would",
        "'ll": _PRONOUNS,
        "'d": _PRONOUNS,
        "na": "gon",
        "ta": "got",
        "not": "can",
    }.items()
}
_CLITICS = frozenset({"'s", *(clitic for clitic in _HOSTS if "'" in clitic)})
# spaCy keeps a full stop with these, as it does with any single letter.
_ABBREVIATIONS = frozenset(
    """co vs Adm Ala Apr Ariz Ark Aug Bros Calif Co Colo Conn Corp Dec Del Dr Feb Fla Ga Gen Gov Ia Id Ill Inc Ind Jan
    Jr Jul Jun Kan Kans Ky La Ltd Mar Mass Md Mich Minn Miss Mo Mont Mr Mrs Ms Mt Neb Nev Nov Oct Okla Ore Pa Prof Rep
    Rev Sen Sep Sept St Tenn Va Wash Wis""".split()  # noqa: SIM905
)
_PIECE = re.compile(
    "|".join(
        [
            rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(_WHOLE)))})",
            *(rf"\b(?:{'|'.join(hosts)})(?={clitic}\b)" for clitic, hosts in _HOSTS.items()),
            rf"(?<=\w)(?:{'|'.join(_CLITICS)})\b",
            r"\d+(?:[.,:/]\d+)+|\.{2,}",
            r"[^\W_](?:[^\W_]|[\u0300-\u036f]|(?:_+|[&@]|'(?!(?:s|m|re|ve|ll|d)\b)|\.(?-i:(?=[a-z])))(?=[^\W_]))*",
            r"\S[\ufe0f\U0001f3fb-\U0001f3ff]?",
        ]
    ),
    re.IGNORECASE,
)


class Piece(NamedTuple):
    typed: str
    attached: bool  # no space was typed before it

    @property
    def word(self) -> str:
        return straighten(self.typed).lower()


def straighten(text: str) -> str:
    return text.translate(_STRAIGHT)


def is_writable(word: str) -> bool:
    """Whether `join` knows how to place this word."""
    marks = rf"[-{DASH}(\"&/]"
    return word in _WHOLE | _CLITICS | _CLOSERS | _CURRENCIES or bool(re.fullmatch(f"{_WORD}|{marks}", word))


def split(text: str) -> list[Piece]:
    """Each "_" that is not inside a word is a piece of its own."""
    spans = (match.span() for match in _PIECE.finditer(straighten(text)))
    return [Piece(text[start:end], start > 0 and not text[start - 1].isspace()) for start, end in spans]


def capitalise(words: Sequence[str]) -> list[str]:
    cased, opening = [], True
    for word in words:
        takes_capital = word == "i" or (opening and "." not in word)  # spaCy would split "P.m."
        cased.append(word[0].upper() + word[1:] if takes_capital else word)
        opening = word in (".", "!", "?") or (opening and not any(map(str.isalnum, word)))
    return cased


def _hosts(before: str, word: str) -> bool:
    if word == "'s":
        return before.isalpha()
    return before[:1].lower() + before[1:] in _HOSTS.get(word, ())


def may_follow(before: str, word: str) -> bool:
    """False for a clitic after a word that cannot carry it: "will n't"."""
    return word not in _CLITICS or _hosts(before, word)


def attachments(words: Sequence[str]) -> list[bool]:
    """For each word, whether it follows the one before with no space."""
    words = [straighten(word) for word in words]
    attached = [False] * len(words)
    quoting = False
    for index, word in enumerate(words):
        before, after = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
        leaning = index > 0 and attached[index - 1]  # `before` is itself joined to something
        if word == '"':
            quoting = not quoting
        if word in ("(", *_CURRENCIES) or (word == '"' and quoting):
            opens = after[:1].isdigit() if word in _CURRENCIES else after[:1].isalnum() or after in _CURRENCIES
            if opens and after not in _CLITICS and word + after != "(8":
                attached[index + 1] = True
        elif word in ("-", "/"):
            numeric = word == "-" and before.isdigit() and after.isdigit()
            # spaCy does not look for contractions inside a compound.
            contracted = (leaning and _hosts(words[index - 2], before)) or _hosts(
                after, "".join(words[index + 2 :][:1])
            )
            if numeric or (before.isalnum() and after.isalpha() and len(before + after) > 2 and not contracted):
                attached[index] = attached[index + 1] = True
        elif word in _CLOSERS or word == '"':
            attached[index] = _takes_mark(before, word, leaning=leaning, closed_quote=not quoting)
        elif _hosts(before, word):
            attached[index] = True
    return attached


def _takes_mark(before: str, mark: str, *, leaning: bool, closed_quote: bool) -> bool:
    if mark == "%":
        return before[-1:].isdigit()
    if before[-1:].isalnum():
        stop_sticks = before in _ABBREVIATIONS or (len(before) == 1 and before.isalpha())
        stop_sticks |= before[-1].isupper() and not before[-2:].isupper()
        return not (mark == "." and stop_sticks) and before + mark != "8)"
    if before in (")", "%") or (before == '"' and closed_quote):
        return leaning and mark in (".", ",", "!", "?")
    return leaning and before in SENTENCE_ENDS | {","} and mark in (")", '"')


def join(words: Sequence[str], attached: Sequence[bool] | None = None) -> str:
    attached = attachments(words) if attached is None else attached
    return "".join(word if close else " " + word for word, close in zip(words, attached, strict=True)).lstrip()
