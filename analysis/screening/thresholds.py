"""Thresholds that several parts of the verdict share. The others head the module that uses them.

"Set on real tables" means chosen for the F1 of `benchmarks/real_tables.py`, and "on simulations" for the
false alarms of `benchmarks/verdict.py`. Few of them are sharp: halving or doubling one moves F1 by about
0.01.
"""

from scipy.special import ndtri

FEWEST_ROWS = 3  # two values leave one degree of freedom to test a third with
LOOSE_SPREAD = 0.2  # of a prediction, in SDs of its column; set on real tables
GROSS_RESIDUAL = 8  # in spreads; even a loose prediction speaks against so large a one. Set on real tables
SHORT_ROWS = 40  # so few say little of a column's skew or tails; set on real tables
MOST_FITTED_ROWS = 2_000  # more would sharpen a spread by under 2%, and every row is tested anyway
RANGE_COVERAGE = 0.95  # of the range that a reason quotes
NORMAL_REACH = float(ndtri((1 + RANGE_COVERAGE) / 2))  # that range's end, in SDs
FAR_IN_COLUMN = 3.5  # robust SDs from the median: the usual mark of a wild value
MOST_NAMED_CELLS = 3  # of one row; a reason that names more is no longer read
SMALLEST_P = 1e-300  # a p-value of 0 is kept for arithmetic
NOMINAL_P = 5e-4  # the least for what a rule finds, and no fitted distribution: a code, or a group past a gap
FEWEST_TO_COMPLETE = 10  # repeats of a key; a further category may tell fewer apart by chance
MANY_TIMES = 5  # a value this many times below its range may have lost a digit
