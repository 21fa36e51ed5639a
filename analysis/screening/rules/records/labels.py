"""A label is spelt as the others are."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from os.path import commonprefix

import numpy as np
import pandas as pd

from analysis.screening.inference.entry_errors import EntryError
from analysis.screening.inference.evidence import LOOK
from analysis.screening.rules.records.chance import few, is_beyond_chance
from analysis.screening.rules.records.fields import Fields
from analysis.screening.rules.rule import Fault, RowCheck, Rule
from analysis.tables.columns.names import says_person
from analysis.tables.read.grid import quoted

# Set on real tables.
_COMMON = 5  # a label has so many times the rows of its misspelling
_CHANCE_TO_RESEMBLE = 0.05  # and this many times for each rare label, if that is more
_SHORTEST_WORD = 4  # shorter words differ by a letter on purpose
_SHORTEST_SWAPPED = 3  # but seldom by the order of two
_LONG_LABEL = 8  # longer labels never do
_LABELS_WITH_A_TYPO = 2  # one misspelt word may recur in so many labels
_LONGEST = 40
_MOST_COMPARED = 1_000
_MOST_LISTED = 20
_CODE = re.compile(r"\S*\d\S*")  # such as smithjo01
_LEADING_ZEROS = re.compile(r"(?<=[^\W\d])0+(?=\d)")  # as in Lab 04


def _folded(label: str) -> str:
    return _LEADING_ZEROS.sub("", "".join(label.casefold().split()))


def _shortened(label: str) -> set[str]:
    """Two labels that are one edit apart share one of these."""
    return {label, *(label[:at] + label[at + 1 :] for at in range(len(label)))}


def _is_a_typo(one: str, other: str, are_people: bool = False) -> bool:
    """Whether a letter of a word was added, dropped, changed, or swapped with the next.

    Two people's names may differ by a letter, and so may two words in their first, as umol and mmol do.
    """
    start = len(commonprefix([one, other]))
    end = len(commonprefix([one[start:][::-1], other[start:][::-1]]))
    was = one[start : len(one) - end]
    now = other[start : len(other) - end]
    is_swap = len(was) == 2 and was == now[::-1]
    has_other_initial = start == 0 and len(was) == len(now)
    is_one_edit = is_swap or (max(len(was), len(now)) == 1 and not are_people and not has_other_initial)
    word = re.split(r"[\W\d_]", other[:start])[-1] + now + re.split(r"[\W\d_]", other[len(other) - end :])[0]
    return (
        is_one_edit
        and (was + now).isalpha()
        and len(word) >= (_SHORTEST_SWAPPED if is_swap else _SHORTEST_WORD)
    )


def _could_be_another_name(one: str, other: str) -> bool:
    """As LaMar and Lamar, or Union Dale and Uniondale. A stray space or a name in capitals is none."""
    return all(word[0].isupper() and not word.isupper() for word in (*one.split(), *other.split())) and (
        one.split() != other.split()
    )


def _counts(fields: Fields, name: Hashable) -> pd.Series:
    codes, levels = fields.levels(name)
    counts = pd.Series(np.bincount(codes + 1, minlength=len(levels) + 1)[1:], levels.astype("str"))
    return counts.sort_values(ascending=False, kind="stable")


def _spelling(name: Hashable, counts: pd.Series, whose: str) -> Rule:
    """`counts` has the labels to learn from, the commonest first. `whose` says where they are."""
    common = {str(label): int(rows) for label, rows in counts[counts >= _COMMON][:_MOST_COMPARED].items()}
    by_fold = {_folded(label): label for label in reversed(common)}
    near: dict[str, str] = {}
    is_coded = False  # whether even the common labels are an edit apart
    for label in (label for label in common if len(label) <= _LONGEST):
        for short in _shortened(label.casefold()):
            other = near.setdefault(short, label)
            is_coded = is_coded or (other != label and _is_a_typo(label.casefold(), other.casefold()))
    most = few(int(counts.sum()))
    # Among many rare labels, such as names, one resembles a common one by chance, above all if it is short.
    are_names = (counts <= most).sum() > 2 * most + 5
    shortest = _LONG_LABEL if is_coded or are_names else _SHORTEST_SWAPPED
    least_ratio = max(_COMMON, _CHANCE_TO_RESEMBLE * (counts <= most).sum())
    are_people = says_person(name)

    @cache
    def labels_with_word() -> Counter[str]:
        labels = set(counts.index[: 10 * _MOST_COMPARED].str.casefold())
        return Counter(word for label in labels for word in set(label.split()))

    def is_typo_of(label: str, other: str) -> bool:
        is_a_code = other.isupper() and len(other) <= _SHORTEST_WORD  # such as SAFE and SAVE
        is_a_code |= len(counts) > _MOST_LISTED and len(other) < _SHORTEST_WORD  # such as ind and idn
        is_a_code |= are_names and (is_coded or _CODE.fullmatch(other) is not None)
        if len(other) < shortest or is_a_code or not _is_a_typo(label, other.casefold(), are_people):
            return False
        # A word that other labels have too is a real one, as paint is beside print.
        odd_words = set(label.split()) - set(other.casefold().split())
        return any(labels_with_word()[word] <= _LABELS_WITH_A_TYPO for word in odd_words)

    def meant(label: str, rows: int) -> str | None:
        if len(label) > _LONGEST:  # a remark, which no one sorts rows by
            return None
        found = [by_fold.get(_folded(label), label)]
        plain = label.casefold()
        if are_names and _could_be_another_name(label, found[0]):
            found = []
        if rows <= most and shortest - 1 <= len(label):
            similar = sorted({near[short] for short in _shortened(plain) if short in near})
            found += [
                other for other in similar if is_typo_of(plain, other) and common[other] >= least_ratio * rows
            ]
        return next((other for other in found if other != label and common[other] >= _COMMON * rows), None)

    def check(fields: Fields) -> RowCheck:
        codes, levels = fields.levels(name)
        labels = levels.astype("str")
        known = counts[~counts.index.duplicated()].reindex(labels, fill_value=0).to_numpy()
        rare = np.flatnonzero(_COMMON * known <= counts.max())
        rare = rare[np.argsort(known[rare], kind="stable")[: 10 * _MOST_COMPARED]]
        found = zip(rare.tolist(), map(meant, labels[rare].tolist(), known[rare].tolist()), strict=True)
        # A batch that writes all its labels in capitals has only a habit of its own. One row shows none.
        has_a_habit = fields.rows > 1 and not (_COMMON * known > counts.max()).any()
        mends = {
            code: to
            for code, to in found
            if to and not (has_a_habit and _folded(to) == _folded(labels[code]))
        }

        def fault(row: int) -> Fault:
            label = mends[codes.item(row)]
            how = ", spaced differently" if labels[codes[row]].split() == label.split() else ""
            text = f"{fields.quote([name], row)}, but {common[label]:,} rows{whose} have {quoted(label)}{how}"
            return Fault(text, EntryError("a misspelling"))

        return RowCheck(codes >= 0, np.isin(codes, list(mends)), fault)

    sound = (str(label) for label, rows in counts.items() if meant(str(label), int(rows)) is None)
    entries = [(name, "allowed", sorted(sound))] if len(counts) <= _MOST_LISTED else []
    return Rule(f"{name} has its usual spelling", [name], check, entries)


def learn_spellings(fields: Fields, is_reference: bool) -> Iterator[Rule]:
    for name in fields.categories:
        if not fields.is_numeric(name) and name not in fields.times and fields.table[name].dtype.kind != "b":
            counts = _counts(fields, name)
            if counts.max() >= _COMMON:
                rule = _spelling(name, counts, " of the reference" if is_reference else "")
                row_check = rule.on(fields)
                if row_check.kept >= 2 * _COMMON * max(row_check.broken, 1):
                    yield rule


def _is_known(name: Hashable, known: pd.Index) -> Rule:
    folded = set(map(_folded, known))

    def check(fields: Fields) -> RowCheck:
        codes, levels = fields.levels(name)
        unknown = [code for code, label in enumerate(levels) if _folded(str(label)) not in folded]

        def fault(row: int) -> Fault:
            return Fault(f"{fields.quote([name], row)}, which no row of the reference has")

        return RowCheck(codes >= 0, np.isin(codes, unknown) & (codes >= 0), fault)

    return Rule(f"{name} is one of the reference's labels", [name], check, tier=LOOK, invalidates=False)


def learn_known_labels(reference: Fields, batch: Fields) -> Iterator[Rule]:
    """A set of labels is closed if its later rows bring no new one, as they would with lots or names."""
    for name in reference.table:
        if reference.is_numeric(name) or name in reference.times:
            continue
        codes, levels = reference.levels(name)
        if not 0 < len(levels) <= _MOST_LISTED or codes.argmax() > reference.rows / 2:
            continue
        rule = _is_known(name, levels.astype("str"))
        broken = rule.on(batch).broken
        expected = np.count_nonzero(codes[reference.rows // 2 :] >= 0) * broken / batch.rows
        if broken <= few(batch.rows) and is_beyond_chance(expected, 0):
            yield rule
