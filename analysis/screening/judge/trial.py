"""Every cell that a predictor speaks of, judged; and which cells are to blame.

A slip spoils the predictions of its row's other cells, so they look odd too. Each likely cell is therefore
hidden in turn, and the one that best clears the row is blamed.
"""

from dataclasses import dataclass, replace

import numpy as np

from analysis.methods.matrix import Floats, Mask, Positions
from analysis.methods.tails import Tails, student_density
from analysis.methods.threads import map_on_cores
from analysis.screening.judge import cell
from analysis.screening.judge.cell import Weighed
from analysis.screening.judge.evidence import Blame, Evidence, ranks_by_size
from analysis.screening.predictors.prediction import Prediction, Predictor
from analysis.screening.table.measurements import Measurements
from analysis.screening.table.sampling import drawn
from analysis.screening.thresholds import FAR_IN_COLUMN, MOST_FITTED_ROWS, MOST_NAMED_CELLS

ORDINARY = -20.0  # the log ratio of a cell too near its expected value to be weighed
_WEIGHED_SCORE = 2.5  # spreads; nearer cells are never flagged, and hardly move the ranking
_BLAMED_P = 0.02  # only rows with such a cell are searched for culprits, whatever the level
_BLOCK_CELLS = 200_000
# Set on real tables.
_SUSPECT_RATIOS = (1.5, 2.5)  # logarithms, for a row's first culprit and for the further ones
_SUSPECT_P = 1e-4  # likewise, whatever the ratio
_RIVALS = 3  # cells of a row that are tried as its culprit
_OWN_WEIGHT, _MARGIN_WEIGHT, _FEW_VALUES_WEIGHT = 0.5, 0.5, 6.0


def _take(cells: Weighed, places: Positions) -> Weighed:
    return Weighed(*(part[places] for part in cells))


@dataclass(frozen=True)
class Judge:
    """A predictor, with the tails of each of its predictions."""

    data: Measurements
    predictor: Predictor
    tails: list[Tails] | None

    @classmethod
    def of(cls, data: Measurements, predictor: Predictor) -> "Judge":
        if (known := predictor.learn_from) is None:
            return cls(data, predictor, None)
        known = known[drawn(data.lots[known], 5 * MOST_FITTED_ROWS)]
        predictions = predictor.as_fitted or predictor.predict(known, None)
        return cls(data, predictor, cell.learn_tails(data, predictions, predictor.has_odds))

    def predict(self, rows: Positions, hidden: Mask | None = None) -> list[Prediction]:
        return self.with_tails(self.predictor.predict(rows, hidden))

    def with_tails(self, predictions: list[Prediction]) -> list[Prediction]:
        if self.tails is None:
            return predictions
        return [replace(each, tails=tails) for each, tails in zip(predictions, self.tails, strict=True)]

    def weigh(self, predictions: list[Prediction], rows: int, with_odds: bool = True) -> Weighed:
        starts, shape = (np.nan, 1, ORDINARY, ORDINARY), (rows, len(self.data.columns))
        found = Weighed(*(np.full(shape, start, float, order="F") for start in starts))
        for each in predictions:
            j, column = each.column, self.data.columns[each.column]
            sizes = np.abs(each.scores(values := self.data.values[:, j][each.rows]))
            found.p_values[sizes >= 0, j] = 1
            if len(at := np.flatnonzero((sizes > _WEIGHED_SCORE) & ~column.is_usual(values))):
                own = cell.weigh(column, each.take(at), values[at], self.data.judged_columns * with_odds)
                for part, weighed in zip(found, own, strict=True):
                    part[at, j] = weighed
        return found

    def _likeliest(
        self, rows: Positions, cells: Weighed, suspicion: Floats, hidden: Mask
    ) -> tuple[Positions, Weighed]:
        """Hide each rival in turn. Return the one that best clears each row, and the row without it."""
        data, rivals = self.data, np.argsort(-suspicion, axis=1, kind="stable")[:, :_RIVALS]
        row, rank = np.nonzero(np.take_along_axis(suspicion, rivals, axis=1) > -_SUSPECT_RATIOS[0])
        columns, trial = rivals[row, rank], hidden[row]
        trial[np.arange(len(row)), columns] = True
        without = self.weigh(self.predict(rows[row], trial), len(row), with_odds=False)
        # Two columns that predict each other clear each other too. The one that is odd by itself is to blame.
        margins = np.where(trial, 0, np.nan_to_num(data.transformed(rows[row])))
        merits, trials = np.full(rivals.shape, -np.inf), np.zeros(rivals.shape, np.intp)
        merits[row, rank] = (
            _OWN_WEIGHT * cells.ratios[row, columns]
            - np.logaddexp(0, np.logaddexp.reduce(np.where(trial, ORDINARY, without.ratios), axis=1) - 1)
            + _MARGIN_WEIGHT * np.log(student_density(margins) + 1e-300).sum(axis=1)
            - _FEW_VALUES_WEIGHT * np.array([cell.few_values(column) for column in data.columns])[columns]
        )
        trials[row, rank] = np.arange(len(row))
        best = trials[np.arange(len(rows)), merits.argmax(axis=1)]
        return columns[best], _take(without, best)

    def culprits(self, rows: Positions, cells: Weighed, most: int = MOST_NAMED_CELLS) -> Positions:
        """Rank each row's culprits from 1, one more a round. `cells` are the rows as first weighed."""
        ranks, places = np.zeros(cells.ratios.shape, np.int8), np.arange(len(rows))
        for turn in range(most + 1):
            suspicion = np.fmax(cells.ratios - _SUSPECT_RATIOS[turn > 0], np.log(_SUSPECT_P / cells.p_values))
            suspicion[ranks[places] > 0] = ORDINARY
            is_odd = suspicion.max(axis=1) > 0
            if not is_odd.any():
                break
            places, cells = places[is_odd], _take(cells, is_odd)
            if not self.predictor.is_joint:
                ranks[places] = ranks_by_size(suspicion[is_odd], _SUSPECT_RATIOS[1] - _SUSPECT_RATIOS[0])
                break
            if turn < most:
                columns, cells = self._likeliest(rows[places], cells, suspicion[is_odd], ranks[places] > 0)
                ranks[places] *= cells.ratios > ORDINARY  # an earlier culprit may now be cleared
                ranks[places, columns] = turn + 1
            else:  # much of the row is wrong, so no wild cell of it can vouch for another
                is_wild = np.abs(self.data.transformed(rows[places])) > FAR_IN_COLUMN
                ranks[places] += np.int8(turn + 1) * (is_wild & (ranks[places] == 0))
        return ranks


@dataclass(frozen=True)
class Trial:
    """All rows before one judge. The `predictions` of rows with culprits come last, with those hidden.

    By row: `p_values` allow for its several cells (Šidák's rule), `normal_p` is the same under normal tails,
    and `log_odds` says how much it looks like a slip. `ranks` is by cell.
    """

    judge: Judge
    predictions: list[Prediction]
    p_values: Floats
    normal_p: Floats
    log_odds: Floats
    ranks: Positions
    oddest: Positions  # each row's column with the least p-value

    def blame(self, rows: Positions) -> Blame:
        ranks = self.ranks[rows]
        unblamed = np.flatnonzero(~ranks.any(axis=1))
        ranks[unblamed, self.oddest[rows[unblamed]]] = 1
        is_blamed = (ranks.max(axis=0) > 0) | self.judge.predictor.is_joint
        return Blame(ranks, [each.of_rows(rows) for each in self.predictions if is_blamed[each.column]])

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.judge.predictor.test, self.p_values, self.blame)


def _blocks(rows: Positions, columns: int) -> list[Positions]:
    return np.array_split(rows, -(-len(rows) // max(_BLOCK_CELLS // columns, 1000))) if len(rows) else []


def try_rows(data: Measurements, predictor: Predictor) -> Trial:
    judge, (n, p) = Judge.of(data, predictor), (data.rows, len(data.columns))
    by_row, ranks, oddest = np.empty((3, n)), np.zeros((n, p), np.int8), np.zeros(n, np.intp)

    @np.errstate(all="ignore")  # each thread has its own
    def weigh(rows: Positions) -> tuple[list[Prediction], Positions, Weighed]:
        cells = judge.weigh(predictions := judge.predict(rows), len(rows))
        judged = np.where((counts := (cells.p_values >= 0).sum(axis=1)), counts, np.nan)
        for line, p_values in zip(by_row, (cells.p_values, cells.normal_p), strict=False):
            line[rows] = -np.expm1(judged * np.log1p(-np.fmin.reduce(p_values, axis=1)))
        by_row[2, rows] = cells.log_odds.max(axis=1)
        odd = np.flatnonzero(by_row[1, rows] < _BLAMED_P * judged)
        cells = _take(cells, odd)
        oddest[rows] = predictions[0].column if predictions else 0
        oddest[rows[odd]] = np.nan_to_num(cells.p_values + 1e-3 * cells.normal_p, nan=2).argmin(axis=1)
        return predictions, rows[odd], cells

    @np.errstate(all="ignore")
    def blame(places: Positions) -> None:
        ranks[suspects[places]] = judge.culprits(suspects[places], _take(cells, places))

    made, odd, weighed = zip(*map_on_cores(weigh, _blocks(np.arange(n), p)), strict=True)
    suspects, cells = np.concatenate(odd), Weighed(*map(np.concatenate, zip(*weighed, strict=True)))
    map_on_cores(blame, _blocks(np.flatnonzero(np.fmin.reduce(cells.p_values, axis=1) < _BLAMED_P), 2 * p))
    predictions, blamed = [each for block in made for each in block], suspects[ranks[suspects].any(axis=1)]
    for rows in _blocks(blamed, p) if predictor.is_joint else []:
        predictions += judge.predict(rows, ranks[rows] > 0)
    return Trial(judge, predictions, by_row[0], by_row[1], by_row[2], ranks, oddest)
