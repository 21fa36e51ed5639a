"""Coordinates as a place, and neighbours on the map."""

import numpy as np
import pandas as pd
import pytest

from analysis import InputError, screen
from analysis.methods.places import Sites, as_points


def field(rows=200, seed=0, west=10.0):
    """Nickel follows a smooth pattern over a map of four degrees by four."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 4, (2, rows))
    nickel = 30 * np.exp(0.4 * np.sin(1.5 * x) + 0.4 * np.cos(1.5 * y) + rng.normal(0, 0.04, rows))
    return pd.DataFrame({"lon": (west + x + 180) % 360 - 180, "lat": 50 + y, "nickel": nickel}).round(4)


def flagged(table, **options):
    return screen(table, **options).rows.query("flagged")


def test_distances_agree_with_the_haversine_formula():
    x, y = np.random.default_rng(0).uniform([[-180], [-90]], [[180], [90]], (2, 50))
    dx, dy = np.radians([x - x[0], y - y[0]])
    haversines = np.sin(dy / 2) ** 2 + np.cos(np.radians(y)) * np.cos(np.radians(y[0])) * np.sin(dx / 2) ** 2
    points = as_points(x, y, are_degrees=True)
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx(2 * 6371 * np.sqrt(haversines))


def test_the_neighbours_midmean_agrees_with_its_definition():
    x, y, values = np.random.default_rng(1).normal(size=(3, 60))
    values[:9] = np.nan
    centres = Sites.of(x, y, are_degrees=False).around(values)[0]
    for row in range(60):
        near = values[np.argsort(np.hypot(x - x[row], y - y[row]))[1:9]]
        near = np.sort(near[~np.isnan(near)])
        assert centres[row] == pytest.approx(near[len(near) // 4 : len(near) - len(near) // 4].mean())


@pytest.mark.parametrize("west", [10.0, 178.0])
def test_a_value_that_is_ordinary_in_the_region_is_odd_where_it_lies(west):
    table = field(west=west)
    row = table["nickel"].idxmin()
    table.loc[row, "nickel"] = table["nickel"].quantile(0.7)
    found = flagged(table)
    assert list(found.index) == [row]
    assert "its neighbours on the map suggest" in found["reason"][row]
    assert "nearest sites" in " ".join(screen(table).methods)
    assert flagged(table[["nickel"]]).empty


def test_a_reason_names_the_neighbours_where_the_row_agrees_with_itself():
    table = field(rows=300)
    rng = np.random.default_rng(1)
    common = table["nickel"].copy()
    for name, ratio in {"nickel": 1, "copper": 2, "zinc": 3}.items():
        table[name] = (ratio * common * rng.lognormal(0, 0.08, 300)).round(2)
    row = common.idxmin()
    table.loc[row, ["nickel", "copper", "zinc"]] *= 5
    assert "its other values and its neighbours on the map suggest" in flagged(table)["reason"][row]


def test_named_coordinates_do_what_recognised_ones_do():
    table = field().rename(columns={"lon": "a", "lat": "b"})
    table.loc[table["nickel"].idxmin(), "nickel"] = 40
    assert "on the map" in flagged(table, coordinates="a,b")["reason"].item()
    with pytest.raises(InputError, match="two columns"):
        screen(table, coordinates="a")


def test_a_misplaced_site_is_not_held_to_the_neighbours_of_the_wrong_place():
    table = field()
    row = table["nickel"].idxmax()
    table.loc[row, "lon"] *= -1
    assert abs(screen(table).residuals["nickel"][row]) < 3


def test_a_small_remote_sampling_area_is_no_outlier():
    table = field()
    table.loc[:7, ["lon", "lat"]] = table.loc[:7, ["lon", "lat"]] / 8 + [60, 20]
    assert flagged(table[["lon", "lat"]]).empty


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda x, y: (y, x), "Swapped coordinates would explain it"),
        (lambda x, y: (-x, y), "A wrong sign would explain it"),
        (lambda x, y: (x, 10 * y), "no place on Earth"),
    ],
)
def test_rows_that_share_a_slip_are_no_sampling_area(spoil, says):
    table = field()
    table.loc[:4, "lon"], table.loc[:4, "lat"] = spoil(table["lon"][:5].copy(), table["lat"][:5].copy())
    found = flagged(table)
    assert list(found.index) == [0, 1, 2, 3, 4]
    assert found["reason"].str.contains(says).all()


def test_a_row_lies_far_from_the_rest_of_its_town():
    rng, towns = np.random.default_rng(2), np.arange(120) % 6
    x, y = rng.uniform(0, 5e4, (2, 6))[:, towns] + rng.normal(0, 500, (2, 120))
    x[0], y[0] = x[1] + 100, y[1]
    found = flagged(pd.DataFrame({"town": np.array(list("abcdef"))[towns], "easting": x, "northing": y}))
    assert list(found.index) == [0]
    assert "from the centre of the other rows with the same town" in found["reason"][0]


def test_sites_that_are_visited_again_explain_their_own_levels():
    rng, site = np.random.default_rng(3), np.arange(120) % 6
    level = np.array([10, 11, 12, 13, 14, 40])[site] + rng.normal(0, 0.5, 120)
    assert flagged(pd.DataFrame({"lat": 50.1 + site / 7, "lon": 8.3 + site**2 / 9, "level": level})).empty


@pytest.mark.parametrize("lat", [np.nan, 50.5, np.where(np.arange(200) % 9, 50.5, np.nan)])
def test_a_map_without_extent_still_lets_the_values_be_judged(lat):
    table = field().assign(lon=8.5, lat=lat)
    table.loc[3, "nickel"] = 5000
    assert list(flagged(table).index) == [3]


def test_a_long_distance_is_measured_over_the_surface():
    table = field(west=0)
    table[["lon", "lat"]] = (table[["lon", "lat"]] - [2, 52]) / 100 + [0, 60]
    table.loc[0, ["lon", "lat"]] = 0
    quoted = flagged(table)["reason"][0].partition("which is ")[2].partition(" km")[0]
    assert float(quoted.replace(",", "")) == pytest.approx(60 * 111.2, abs=10)  # 60 degrees of a meridian


def test_a_grid_beside_the_degrees_is_no_measurement():
    table = field()
    both = table.assign(easting=(71_000 * table["lon"]).round(), northing=(111_000 * table["lat"]).round())
    verdict = screen(both)
    assert "easting and northing were taken as coordinates" in verdict.summary()
    assert verdict.residuals[["easting", "northing"]].isna().all(axis=None)


def test_a_lost_sign_is_found_at_the_edge_of_the_map_if_other_rows_share_it():
    table = field(west=-14.0)
    table.loc[0, "lat"] = 54.6
    table.loc[:2, "lon"] *= -1
    assert sorted(flagged(table).index) == [0, 1, 2]


def test_a_third_of_the_rows_may_share_a_swap():
    table = field()
    table.loc[:65, ["lon", "lat"]] = table.loc[:65, ["lat", "lon"]].to_numpy()
    assert sorted(flagged(table).index) == list(range(66))


def test_degrees_with_minutes_are_said_to_give_no_neighbours():
    table = field()
    for name in ("lon", "lat"):
        table[name] = [f"{int(degrees)}°{degrees % 1 * 60:.2f}'" for degrees in table[name]]
    assert "lon and lat are not decimal numbers" in " ".join(screen(table).untested)
