"""Which rows lie off the map. A remote sampling area is ordinary, and so is an island on a large map."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from analysis.methods.matrix import Floats, Positions
from analysis.methods.places import Sites, as_points
from analysis.screening.designs.place import Place
from analysis.screening.table.categories import Category

FEWEST_SITES = 5
_MOST_SEEN = 2000

# Set on real tables. Distances are in wide gaps between sites, and in radii of the map.
_AREA = 3  # rows; so many together are a sampling area
_WIDE_GAP = 0.9  # the quantile of the gaps
_BULK = 0.75  # the quantile of the distances from the middle that is the radius
_REMOTE_GAPS = 8  # from a lone row to the others
_REMOTE_RADII = 0.7
_APART_GAPS = 3  # from the main areas, where an entry error explains it
_BESIDE_GAPS = 2  # from a corrected place to a site; on a grid it is at least one
_APART_RADII = 0.25
_DECIMAL_RADII = 2  # likewise for a shifted decimal point, which fits by chance more often
_FAR = 8  # times the median distance from the middle; no main area lies beyond
_CROWD_SHARE = 0.1  # of the sites
_MOST_IN_CROWD = 100
_THIN = 2.5  # a site outside the main areas must reach so many times as far as most for a crowd
_NEARER = 4  # times, that a corrected place is to a crowd
_COMPACT_RADII = 0.5  # the reach of a category's levels, if they go with places
_OUT_OF_LEVEL = 3  # a row's distance from its level, in reaches

# Countries and their regions have remote parts, such as Honolulu. There, distance alone shows no error.
_LARGEST_SURVEY = 100  # km, the map's radius
_LARGEST_LEVEL = 500  # km, the reach of a level
_LARGEST_COUNTRY = 1_200  # km; on a larger map, a place on the far side of the Earth is no surprise


class Correction(NamedTuple):
    """Undoes the entry error called `slip`."""

    slip: str
    apply: Callable[[Floats, Floats], tuple[Floats, Floats]]


_DECIMAL = "a shifted decimal point"
_BOTH_SIGNS = Correction("a wrong sign", lambda x, y: (-x, -y))
_CORRECTIONS = [
    Correction("a wrong sign", lambda x, y: (-x, y)),
    Correction("a wrong sign", lambda x, y: (x, -y)),
    Correction("swapped coordinates", lambda x, y: (y, x)),
    _BOTH_SIGNS,
    Correction(_DECIMAL, lambda x, y: (x * 10, y)),
    Correction(_DECIMAL, lambda x, y: (x, y * 10)),
    Correction(_DECIMAL, lambda x, y: (x / 10, y)),
    Correction(_DECIMAL, lambda x, y: (x, y / 10)),
]


class Misplaced(NamedTuple):
    """A row that lies `distance` from the other rows of its level of `category`, or else from all rows."""

    row: int
    distance: float
    correction: Correction | None = None
    category: Category | None = None


class _Map(NamedTuple):
    seen: KDTree  # an even sample of the sites, less the far ones
    radius: float
    wide_gap: float
    crowd: int  # sites

    @classmethod
    def of(cls, sites: Sites) -> "_Map":
        points = sites.points[:: 1 + len(sites) // _MOST_SEEN]
        from_middle = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        radius = float(np.quantile(from_middle, _BULK))
        seen = KDTree(
            points[from_middle <= _FAR * np.median(from_middle)]
        )  # however many rows share an error
        to_nearest, _ = sites.nearest
        return cls(
            seen=seen,
            radius=radius,
            wide_gap=float(np.quantile(to_nearest[:, _AREA - 2], _WIDE_GAP, method="lower")),
            crowd=int(np.clip(_CROWD_SHARE * seen.n, _AREA, _MOST_IN_CROWD)),
        )

    def to_crowd(self, points: Floats) -> Floats:
        return _reach(self.seen, points, self.crowd)


def _reach(tree: KDTree, points: Floats, rank: int) -> Floats:
    """The distance to the `rank`-th nearest site; infinite from what is no place."""
    distances = np.full(len(points), np.inf)
    is_place = ~np.isnan(points[:, 0])
    found, _ = tree.query(points[is_place], [rank])
    distances[is_place] = found[:, 0]
    return distances


def _to_an_area(sites: Sites) -> Floats:
    """How far each site must reach to be part of a sampling area. Its own repeat visits count."""
    distances, others = sites.nearest
    visits = np.bincount(sites.of_row + 1)[1:]
    rows_within = np.cumsum(np.column_stack([visits, visits[others[:, : _AREA - 1]]]), axis=1)
    reaches = np.pad(distances[:, : _AREA - 1], ((0, 0), (1, 0)))
    return reaches[np.arange(len(sites)), (rows_within >= _AREA).argmax(axis=1)]


def _to_main_areas(sites: Sites, area: _Map) -> Floats:
    """Each site's distance from the main areas, or 0. Rows that share an error are company, but no crowd."""
    reaches = area.to_crowd(area.seen.data)
    main = KDTree(area.seen.data[reaches <= _THIN * np.quantile(reaches, _BULK)])

    def grid_cells(points: Floats) -> Floats:
        return np.floor(points / (_APART_RADII * area.radius / 2)) @ [1, np.pi, np.e][: main.m]

    # A site in the same small cell as one of theirs is among them, which spares most sites the search.
    is_outside = ~np.isin(grid_cells(sites.points), grid_cells(main.data))
    distances = np.zeros(len(sites))
    distances[is_outside] = _reach(main, sites.points[is_outside], 1)
    return distances


def _corrections(place: Place, area: _Map, rows: Positions, to_main: Floats) -> list[Correction | None]:
    """For each row, the correction that would put it among the others, if there is one."""
    x = place.x[rows]
    y = place.y[rows]
    low, high = place.extent[..., None]
    to_crowd = np.full((len(_CORRECTIONS), len(rows)), np.inf)
    for distances, correction in zip(to_crowd, _CORRECTIONS, strict=True):
        corrected = correction.apply(x, y)
        points = as_points(*corrected, place.coordinates.are_degrees)
        fits = (np.abs(corrected - (low + high) / 2) <= high - low).all(axis=0)
        # Once it puts one row beside a site, the same error is likely in the rows that it brings nearby.
        fits &= (fits & (_reach(place.sites.tree, points, 1) <= _BESIDE_GAPS * area.wide_gap)).any()
        if correction.slip == _DECIMAL:
            fits &= to_main > _DECIMAL_RADII * area.radius
        if correction is _BOTH_SIGNS and place.coordinates.are_degrees:
            fits &= area.radius <= _LARGEST_COUNTRY
        distances[fits] = area.to_crowd(points[fits])
    is_nearer = _NEARER * to_crowd.min(axis=0) < area.to_crowd(as_points(x, y, place.coordinates.are_degrees))
    choices = zip(to_crowd.argmin(axis=0), is_nearer, strict=True)
    return [_CORRECTIONS[best] if helps else None for best, helps in choices]


def _off_the_map(place: Place, rows: Positions, area: _Map) -> Iterator[Misplaced]:
    site_of_row = place.sites.of_row[rows]
    to_area = np.append(_to_an_area(place.sites), np.inf)[site_of_row]
    to_main = np.append(_to_main_areas(place.sites, area), np.inf)[site_of_row]
    is_remote = to_area > max(_REMOTE_GAPS * area.wide_gap, _REMOTE_RADII * area.radius)
    is_apart = to_main > max(_APART_GAPS * area.wide_gap, _APART_RADII * area.radius)
    is_origin = (place.x[rows] == 0) & (place.y[rows] == 0) & (to_main > area.radius)
    suspects = np.flatnonzero(is_remote | is_apart)
    corrections = _corrections(place, area, rows[suspects], to_main[suspects])
    is_survey = not place.coordinates.are_degrees or area.radius <= _LARGEST_SURVEY
    is_wrong = is_origin | (site_of_row < 0) | (is_remote & is_survey)
    for at, correction in zip(suspects, corrections, strict=True):
        if is_wrong[at] or correction is not None:
            yield Misplaced(int(rows[at]), max(to_area[at], to_main[at]), correction)


def _out_of_level(place: Place, rows: Positions, category: Category, radius: float) -> Iterator[Misplaced]:
    """Where a label such as a town or a station goes with a place, the rows that lie far from theirs."""
    sites = place.sites
    codes = np.where(sites.of_row >= 0, category.codes, -1)
    is_seen = (codes >= 0) & (np.bincount(codes + 1)[codes + 1] >= _AREA)
    if is_seen.mean() < _BULK:
        return
    points = pd.DataFrame(sites.points[sites.of_row[is_seen]])
    distances = np.zeros(len(codes))
    distances[is_seen] = np.linalg.norm(points - points.groupby(codes[is_seen]).transform("median"), axis=1)
    reach = np.quantile(distances[is_seen], _WIDE_GAP)
    if not reach < _COMPACT_RADII * radius:
        return
    typical = pd.Series(distances).groupby(codes).transform("median").to_numpy()
    reaches = np.maximum(reach, 2 * typical)  # a large district's is longer
    is_far = distances > np.maximum(_OUT_OF_LEVEL * reaches, _APART_RADII * radius)
    if place.coordinates.are_degrees:
        is_far &= reaches <= _LARGEST_LEVEL
    for row in rows[is_far[rows]].tolist():
        yield Misplaced(row, distances[row], category=category)


def misplaced_rows(place: Place, rows: Positions, categories: list[Category]) -> list[Misplaced]:
    """Return those of the `rows` that lie off the map, or far from the rest of their level."""
    sites = place.sites
    if len(sites) < FEWEST_SITES:
        return [Misplaced(row, np.inf) for row in rows[sites.of_row[rows] < 0].tolist()]
    area = _Map.of(sites)
    found: list[Misplaced] = []
    for category in categories:
        found += _out_of_level(place, rows, category, area.radius)
    found += _off_the_map(place, rows, area)
    return list({misplaced.row: misplaced for misplaced in found}.values())
