"""SPSS, Stata and SAS store a date or a time as a plain number. Only its display format says what it is."""

import calendar
import re

import numpy as np
import pandas as pd

from analysis.tables.columns.calendar_parts import part_named
from analysis.tables.columns.dates import SECONDS_A_DAY, as_clock

_EPOCHS = {"SPSS": "1582-10-14", "Stata": "1960-01-01", "SAS": "1960-01-01"}
_LONGEST_DURATION = 3650 * SECONDS_A_DAY  # past this, a format of hours shows only the end of a timestamp
_SEPARATOR = "[BCDNPS]?"
# By package: the meaning of each family of formats, and the seconds in one of its steps.
_FORMATS: dict[str, list[tuple[str, str, float]]] = {
    "SPSS": [
        (r"(?:[AEJS]?DATE|QYR|MOYR|WKYR)", "date", 1),
        (r"(?:DATETIME|YMDHMS)", "moment", 1),
        (r"M?TIME", "clock", 1),
        (r"DTIME", "duration", 1),
        (r"WKDAY", "weekday", 1),
        (r"MONTH", "month", 1),
    ],
    "Stata": [
        (r"%-?t[cC][^CYNnDdJj]*(?:HH|Hh|hH|hh|MM|mm)[^CYNnDdJj]*", "clock", 0.001),
        (r"%-?t[cC].*", "moment", 0.001),
        (r"%-?t?d.*", "date", SECONDS_A_DAY),
    ],
    "SAS": [
        (
            r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|EURDFDT|(?:[BE]|IS)8601(?:D[TNXZ]|LX)",
            "moment",
            1,
        ),
        (r"TIME|TIMEAMPM|TOD|HHMM|NLTIM[A-Z]+|(?:[BE]|IS)8601(?:T[MXZ]|LZ)", "clock", 1),
        (r"HOUR|MMSS", "duration", 1),
        (
            rf"DATE|DAY|DOWNAME|JULDAY|JULIAN|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?){_SEPARATOR}|YYMON|YEAR"
            r"|MON(?:TH|NAME|YY)|QTRR?|WEEK(?:DAT[EX]|DAY|[UVW])|YYWEEK[UVW]|WORDDAT[EX]|NLDATE[A-Z]*"
            r"|EURDF[A-Z]+|MINGUO|NENGO|(?:[BE]|IS)8601DA",
            "date",
            SECONDS_A_DAY,
        ),
    ],
}
_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2, "y": 1}  # Stata's periods


def as_times(column: pd.Series, package: str, display: str | None) -> pd.Series | None:
    """The numbers of `column` as what its `display` format shows. None if that is no date or time."""
    if package == "Stata" and (period := re.match(r"%-?t([wmqhy])", display or "")):
        is_known_by_name = period[1] == "y" and part_named(column.name)
        return None if is_known_by_name else _as_dates(_period_starts(column, period[1]))
    form = display or ""
    if package != "Stata":
        form = form.upper().rstrip("0123456789.")
    for pattern, meaning, step in _FORMATS[package]:
        if re.fullmatch(pattern, form):
            return _shown_as(meaning, column.astype(float) * step, _EPOCHS[package])
    return None


def _shown_as(meaning: str, seconds: pd.Series, epoch: str) -> pd.Series:
    if meaning == "weekday":  # from Sunday
        return seconds.map({day: calendar.day_name[day - 2] for day in range(1, 8)})
    if meaning == "month":
        return seconds.map(dict(enumerate(calendar.month_name[1:], 1)))
    if meaning == "date":
        return _as_dates(_moments(seconds, epoch))
    if meaning == "moment" or (meaning == "clock" and seconds.abs().median() > _LONGEST_DURATION):
        return _moments(seconds, epoch)
    if meaning == "clock" and seconds.dropna().between(0, SECONDS_A_DAY).all():
        return seconds.map(lambda size: as_clock(size, hour_digits=2), na_action="ignore")
    return _steps(seconds)


def _steps(seconds: pd.Series) -> pd.Series:
    fits = seconds.abs() < 10_000 * 366 * SECONDS_A_DAY
    steps = np.round(seconds.where(fits).to_numpy(float) * 1e3).astype("timedelta64[ms]")
    return pd.Series(steps.astype("timedelta64[us]"), seconds.index)


def _moments(seconds: pd.Series, epoch: str) -> pd.Series:
    moments = _steps(seconds) + np.datetime64(epoch, "us")
    return moments.where(moments.dt.year.between(1, 9999))


def _period_starts(counts: pd.Series, period: str) -> pd.Series:
    """Stata counts periods from 1960, but years from 0."""
    years, past = divmod(counts.astype(float) - 1960 * (period == "y"), _A_YEAR[period])
    months = 12 * (years - 10) + (0 if period == "w" else past * 12 // _A_YEAR[period])
    starts = months.where(months.abs() < 1e5).to_numpy().astype("timedelta64[M]") + np.datetime64("1970-01")
    days = (starts.astype("datetime64[D]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return _moments((days + 7 * past * (period == "w")) * SECONDS_A_DAY, "1970-01-01")


def _as_dates(moments: pd.Series) -> pd.Series:
    text = np.datetime_as_string(moments.to_numpy(), "D")
    return pd.Series(text, moments.index).where(moments.notna())
