"""How far each row's predictors lie from those of the bulk, whatever its response."""

import pandas as pd

from analysis.errors import ExactFitError
from analysis.methods.cutoffs import Cerioli, cerioli
from analysis.methods.mcd.estimate import mcd


def leverage_of(predictors: pd.DataFrame, seed: int) -> Cerioli | None:
    """Return each row's robust distance among the numeric `predictors`, and its p-value.

    Hat values will not do: like all that least squares gives, they are masked by a group of far rows. A
    column that is two-valued, mostly tied or determined by others takes no part. With none left, there is
    no distance.
    """
    columns = predictors.select_dtypes("number")
    columns = columns.loc[:, columns.nunique() > 2]
    while 0 < columns.shape[1] <= len(columns) - 2:
        try:
            return cerioli(columns, mcd(columns, seed=seed))
        except ExactFitError as error:
            columns = columns.drop(columns=list(error.coefficients)[-1])
    return None
