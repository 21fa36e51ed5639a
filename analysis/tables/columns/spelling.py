"""What the text of one cell says: a number and how it is dressed, a word for "missing", or a unit.

Only the *shape* of a cell matters here, so a column of a million numbers asks a few dozen questions.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

GROUPING = " '’\u00a0\u2009\u202f"
STORED = " stored "  # the shape of a sheet's true numbers; no cell has it, as cells are trimmed
DECLARED = " declared "  # likewise, of the words that the user declares missing

_CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|kr\.?|zł|Kč"
_SYMBOL = (
    r"[kmcdnpµμuMG]?(?:g|m|l|L|s|mol|Pa|Hz|W|Wh|V|J|N|S|Bq|eq|bar|cal|B|M)|[kmµμ]?A|°\s?[CF]?|º[CF]|[℃℉K%‰]"
    r"|pp[mbt]|wt\.?\s?%|vol\.?\s?%|mmHg|psi|atm|rpm|bpm|dB|NTU|I?U|CFU|ha|t|lbs?|oz|in|ft|mi|mph|[Dd]eg\s?[CF]?"
    r"|h|hrs?|d|y|yrs?|min|sec|pct|pcs|(?i:percent|celsius|fraction|unitless"
    r"|(?:second|minute|hour|day|week|month|year|degree|unit|count|volt|amp|ohm|watt|meter|metre|gram)s?)"
    rf"|{_CURRENCY}"
)
_UNIT = re.compile(rf"(?:{_SYMBOL})[²³23]?(?:\s?[/·*]\s?\S+|\s\w+(?:-\d|⁻\S))*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_MISSING = re.compile(
    r"n[./]?\s?[ad]\.?|nan|<na>|null|none|missing|unknown|no data|[-–—.?*_]+|\\N"
    r"|#[¡¿]?[^\W\d][\w/]*[!?]"  # a spreadsheet's errors, in any language
    r"|#(?:[^\W\d]/[^\W\d]|NV|NA|DIV/0|REF|VALUE|NUM|NAME|NULL|ERROR|GETTING_DATA|#{2,})"
    r"|bdl|<\s?(?:lo[dqr]|m?dl)|not (?:available|detected|measured)|undetermined",
    re.IGNORECASE,
)
_FOOTNOTE = r"[*†‡§#?!^ª\u02b0-\u02b8\u1d43-\u1d5b\u1d9c]+"
# Attached to the digits, O, I and l are mistyped ones, and k and M are multipliers. 10² may be a power.
_QUALIFIED = re.compile(
    rf"""(?P<prefix>[~≈*]\s?|(?:ca?\.|approx\.|est\.|[EJ])\s|E(?=[0-9]*\.))?
    (?P<number>.*?[0-9%])
    (?P<suffix>(?:\s?{_FOOTNOTE}|\s?[(\[](?:[^\W\d][^()\[\]]*|[0-9]|{_FOOTNOTE})[)\]]|\s?(?:±|\+/-)\s?[0-9.,]+
        |\s(?![AP]M)[A-Z]{{1,3}}[-+]?(?:[,/\s]+[A-Z]{{1,2}})*|\s(?:[a-fx]{{1,3}}|est\.?|approx\.?)
        |(?<=[0-9.,]{{3}})[¹²³⁴-⁹]|[A-HJNP-Z]{{1,2}}|[a-fx]{{1,3}}){{0,2}})""",
    re.VERBOSE,
)
_NUMBER = re.compile(
    rf"""'?(?:(?P<bound>[<>≤≥])=?\s*)?
    (?P<before>[-−–+(]?\s*(?P<currency>{_CURRENCY})?\s*[-−–(]?)
    (?P<body>(?P<digits>[.,]?[0-9](?:[0-9.,{GROUPING}]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?
        |(?i:inf(?:inity)?))
    (?P<after>\)?(?P<unit>\s*[^\s0-9()−-][^\s0-9()]*?)?[-−)]?)""",
    re.VERBOSE,
)
# The last choice for a point is the Indian grouping, 12,34,567.
_VALID_WITH = {
    ".": re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[,{GROUPING}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?"),
    ",": re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[.{GROUPING}]\d{{3}})+)(?:,\d*)?"),
}


@dataclass(frozen=True)
class Spelling:
    """How a number is written. Its digits lie between `start` and `trailing` characters from the end."""

    start: int
    trailing: int
    digits: str
    marks: str  # the decimal marks with which the digits make sense: ".", "," or both
    is_whole: bool  # digits and nothing else, but for a sign
    negate: bool
    bound: str  # "<", ">" or ""
    unit: str
    qualifier: str = ""  # the J of 480 J, or the star of 773*

    @property
    def may_be_label(self) -> bool:
        """As 12B may."""
        return self.digits.isdecimal() and self.qualifier.isalpha()

    @property
    def is_ambiguous(self) -> bool:
        """As 1,234 and 1.234 are."""
        return len(self.marks) == 2 and ("." in self.digits or "," in self.digits)


@lru_cache(maxsize=4096)
def spelling_of(text: str) -> Spelling | None:
    """How `text` spells a number, or None if it does not."""
    if text == STORED:
        return Spelling(0, 0, digits="", marks=".,", is_whole=False, negate=False, bound="", unit="")
    found = _NUMBER.fullmatch(text) if len(text) < 400 else None
    if not found:
        return None
    digits, before, after = found["digits"] or "", found["before"], found["after"]
    marks = "".join(mark for mark, valid in _VALID_WITH.items() if valid.fullmatch(digits))
    if found["exponent"] and len(marks) == 2:
        marks = "".join(mark for mark in marks if mark in digits) or marks
    suffix = found["unit"] or ""
    is_label = len(suffix) == 1 and suffix.isalpha()  # 12B or 3d, where 12 m has a space
    signs = sum(character in "-−–(" for character in before + after)
    if not marks or is_label or signs > 1 or before.count("(") != after.count(")"):
        return None
    if suffix and not _UNIT.fullmatch(suffix.strip()):
        return None
    # A plain minus stays with the digits, so that all the cells of a clean column are read in one go.
    keeps_minus = text[: found.start("body")] == "-"
    return Spelling(
        start=0 if keeps_minus else found.start("body"),
        trailing=len(after),
        digits=digits,
        marks=marks,
        is_whole=text.lstrip("+-").isdecimal(),
        negate=bool(signs) and not keeps_minus,
        bound={"≤": "<", "≥": ">"}.get(found["bound"], found["bound"] or ""),
        unit=found["currency"] or suffix.strip(),
    )


@lru_cache(maxsize=4096)
def qualified_spelling_of(text: str) -> Spelling | None:
    """As `spelling_of`, but with any qualifier or footnote mark: for a cell that is known to be no header."""
    if plain := spelling_of(text):
        return plain
    found = _QUALIFIED.fullmatch(text) if len(text) < 60 else None
    spelling = found and spelling_of(found["number"])
    if not found or not spelling:
        return None
    prefix, suffix = found["prefix"] or "", found["suffix"]
    if len(bare := suffix.strip(" ()[]")) > 1 and _UNIT.fullmatch(bare):
        return None
    return replace(
        spelling,
        start=spelling.start + len(prefix),
        trailing=spelling.trailing + len(suffix),
        is_whole=False,
        qualifier=(prefix + suffix).strip(),
    )


def is_number(text: str) -> bool:
    return spelling_of(re.sub("[1-9]", "9", text)) is not None


def means_missing(text: str) -> bool:
    """Whether `text` is a usual way to say that there is no value: NA, n.d., a dash, #DIV/0! ..."""
    return text == DECLARED or _MISSING.fullmatch(text) is not None


def is_unit(text: str) -> bool:
    """Whether `text` looks like a unit: a known symbol, a ratio of them, or anything in brackets."""
    return bool(_UNIT.fullmatch(text) or _BRACKETED.fullmatch(text))


def is_ornament(unit: str) -> bool:
    """Whether people add `unit` to some cells of a column and not to others."""
    return re.fullmatch(f"%|{_CURRENCY}", unit) is not None
