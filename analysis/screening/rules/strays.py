"""Which rows lie off the map. A sampling area is ordinary however remote; a lone place is not."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.methods.matrix import Floats, Positions
from analysis.methods.places import Sites, as_points
from analysis.screening.designs.place import Place
from analysis.screening.table.categories import Category

# Set on real tables. Distances are in wide gaps between sites, and in shares of the map's radius.
_AREA = 3  # rows; so many together are a sampling area
FEWEST_SITES = 5
_WIDE_GAP, _BULK = 0.9, 0.75  # quantiles: of the gaps, and of the distances from the middle
_REMOTE, _REMOTE_SHARE = 8, 0.7  # of a lone row
_ASTRAY, _ASTRAY_SHARE = 3, 0.25  # from the main areas, where a slip explains it
_POINT, _POINT_SHARE = "a shifted decimal point", 2  # which fits by chance more often
_CROWD, _MOST_IN_CROWD = 0.1, 100  # of the sites
_THIN = 2.5  # a site outside the main areas must reach so many times as far as most for a crowd
_NEARER = 4  # times, that a mended place is to a crowd
_COMPACT, _OUT_OF_LEVEL = 0.5, 3  # a category's reach, in radii; and a stray's distance, in reaches
_MOST_SEEN = 2000


class Mend(NamedTuple):
    slip: str
    apply: Callable[[Floats, Floats], tuple[Floats, Floats]]


_MENDS = [
    Mend("a wrong sign", lambda x, y: (-x, y)),
    Mend("a wrong sign", lambda x, y: (x, -y)),
    Mend("swapped coordinates", lambda x, y: (y, x)),
    Mend("a wrong sign", lambda x, y: (-x, -y)),
    Mend(_POINT, lambda x, y: (x * 10, y)),
    Mend(_POINT, lambda x, y: (x, y * 10)),
    Mend(_POINT, lambda x, y: (x / 10, y)),
    Mend(_POINT, lambda x, y: (x, y / 10)),
]


class Stray(NamedTuple):
    """A row that lies `distance` from the `others`, which are rows of a `category` or else all rows."""

    row: int
    distance: float
    mend: Mend | None = None
    category: Category | None = None


def _reach(tree: KDTree, points: Floats, rank: int) -> Floats:
    """The distance to the `rank`-th nearest site; infinite from what is no place."""
    distances, is_place = np.full(len(points), np.inf), ~np.isnan(points[:, 0])
    distances[is_place] = tree.query(points[is_place], [rank])[0][:, 0]
    return distances


def _gaps(sites: Sites) -> Floats:
    """How far each site must reach to be part of a sampling area. Its own repeat visits count."""
    (distances, others), visits = sites.nearest, np.bincount(sites.of_row + 1)[1:]
    rows = np.cumsum(np.column_stack([visits, visits[others[:, : _AREA - 1]]]), axis=1)
    return np.pad(distances[:, : _AREA - 1], ((0, 0), (1, 0)))[
        np.arange(len(sites)), (rows >= _AREA).argmax(axis=1)
    ]


def _apart(sites: Sites, seen: KDTree, crowd: int, radius: float) -> Floats:
    """Each site's distance from the main areas, or 0. Rows that share a slip are company, but no crowd."""
    reaches = _reach(seen, seen.data, crowd)
    main = KDTree(seen.data[reaches <= _THIN * np.quantile(reaches, _BULK)])
    # A site in the same small cell as one of theirs is among them, which spares most sites the search.
    own, theirs = (
        np.floor(each / (_ASTRAY_SHARE * radius / 2)) @ [1, np.pi, np.e][: main.m]
        for each in (sites.points, main.data)
    )
    distances, is_outside = np.zeros(len(sites)), ~np.isin(own, theirs)
    distances[is_outside] = _reach(main, sites.points[is_outside], 1)
    return distances


def _off_the_map(place: Place, rows: Positions, seen: KDTree, radius: float) -> Iterator[Stray]:
    sites, crowd = place.sites, int(np.clip(_CROWD * seen.n, _AREA, _MOST_IN_CROWD))
    wide = np.quantile(sites.nearest[0][:, _AREA - 2], _WIDE_GAP, method="lower")
    gaps, apart = (
        np.append(each, np.inf)[sites.of_row[rows]]
        for each in (_gaps(sites), _apart(sites, seen, crowd, radius))
    )
    is_remote = gaps > max(_REMOTE * wide, _REMOTE_SHARE * radius)
    at = np.flatnonzero(is_remote | (apart > max(_ASTRAY * wide, _ASTRAY_SHARE * radius)))
    x, y, (low, high) = place.x[rows[at]], place.y[rows[at]], place.extent[..., None]
    misses = np.full((len(_MENDS), len(at)), np.inf)
    for line, mend in zip(misses, _MENDS, strict=True):
        points = as_points(*(pair := mend.apply(x, y)), place.coordinates.are_degrees)
        fits = (np.abs(pair - (low + high) / 2) <= high - low).all(axis=0) & (
            _reach(sites.tree, points, 1) <= wide
        )
        fits &= (mend.slip != _POINT) | (apart[at] > _POINT_SHARE * radius)
        line[fits] = _reach(seen, points[fits], crowd)
    is_mended = _NEARER * misses.min(axis=0) < _reach(
        seen, as_points(x, y, place.coordinates.are_degrees), crowd
    )
    is_origin = (x == 0) & (y == 0) & (apart[at] > radius)
    for own in np.flatnonzero(is_remote[at] | is_mended | is_origin):
        mended = _MENDS[misses[:, own].argmin()] if is_mended[own] else None
        yield Stray(int(rows[at[own]]), max(gaps[at[own]], apart[at[own]]), mended)


def _out_of_level(sites: Sites, rows: Positions, category: Category, radius: float) -> Iterator[Stray]:
    """Where a label such as a town or a station goes with a place, the rows that lie far from theirs."""
    codes = np.where(sites.of_row >= 0, category.codes, -1)
    is_seen = (codes >= 0) & (np.bincount(codes + 1)[codes + 1] >= _AREA)
    if is_seen.mean() < _BULK:
        return
    points, distances = pd.DataFrame(sites.points[sites.of_row[is_seen]]), np.zeros(len(codes))
    distances[is_seen] = np.linalg.norm(points - points.groupby(codes[is_seen]).transform("median"), axis=1)
    if (reach := np.quantile(distances[is_seen], _WIDE_GAP)) < _COMPACT * radius:
        levels = pd.Series(distances).groupby(codes)
        reaches = np.maximum(reach, 2 * levels.transform("median").to_numpy())  # a large district's is longer
        is_far = distances > np.maximum(_OUT_OF_LEVEL * reaches, _ASTRAY_SHARE * radius)
        yield from (Stray(row, distances[row], None, category) for row in rows[is_far[rows]].tolist())


def strays(place: Place, rows: Positions, categories: list[Category]) -> list[Stray]:
    """Return those of the `rows` that lie off the map, or far from the rest of their level."""
    if len(sites := place.sites) < FEWEST_SITES:
        return [Stray(row, np.inf) for row in rows[sites.of_row[rows] < 0].tolist()]
    seen = KDTree(sites.points[:: 1 + len(sites) // _MOST_SEEN])
    radius = float(np.quantile(np.linalg.norm(seen.data - np.median(seen.data, axis=0), axis=1), _BULK))
    found = {
        each.row: each for category in categories for each in _out_of_level(sites, rows, category, radius)
    }
    return list((found | {each.row: each for each in _off_the_map(place, rows, seen, radius)}).values())
