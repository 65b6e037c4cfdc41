import math
from dataclasses import replace

import msgpack
import numpy as np
import pytest

from firmware_bridge.bench.route_drive import route_shift
from predictor.estimator import Estimator, EstimatorState, Status
from predictor.formats.by_name import restored, stored
from predictor.place.charge_plan import ChargePlan
from tests.driving import STREETS, made_up_model, made_up_shift, made_up_street
from tests.support import samples_of, split

OUT_M, BACK_M = 3000, 2400


@pytest.fixture
def model():
    return made_up_model()


def run_of(seed, index):
    """One run, from its first second to its last."""
    return np.trim_zeros(route_shift(seed, [STREETS[index % 2]], [0]))


def shift_with(*layovers_s, seed=50):
    """A run before each layover."""
    parts = [part for index, rest in enumerate(layovers_s) for part in (run_of(seed + index, index), np.zeros(rest))]
    return np.concatenate([np.zeros(5), *parts])


def followed(model, speeds):
    return Estimator(model).feed(samples_of(speeds))


def second_at(speeds, distance_m):
    return int(np.searchsorted(np.nancumsum(speeds) / 3.6, distance_m))


def trips_of(estimates):
    return [(trip.run, not trip.partial, round(trip.distance_m, -2)) for trip, _ in estimates.trips]


@pytest.mark.parametrize("odometer", [0.97, 1, 1.03])
def test_distance_and_time_count_down_to_each_arrival_by_the_buss_own_odometer(model, odometer):
    speeds = made_up_shift(40) * odometer
    estimates, driven_m = followed(model, speeds), speeds.cumsum() / 3.6
    assert [trip.run for trip, _ in estimates.trips] == [1, 2] * 3
    for trip, _ in estimates.trips[2:]:
        rows = np.arange(trip.first_s, trip.last_s)
        assert set(estimates.places.run[rows]) == {trip.run}
        assert abs(estimates.places.to_terminal_m[rows] - (driven_m[trip.last_s] - driven_m[rows])).max() < 45
        assert abs(estimates.places.to_terminal_s[rows] - (trip.last_s - rows)).mean() < 0.15 * trip.duration_s


@pytest.mark.parametrize("layover_s", [0, 3, 400])
def test_trip_ends_at_the_terminal_however_short_the_layover(model, layover_s):
    assert trips_of(followed(model, shift_with(layover_s, layover_s, 10))) == [
        (1, True, OUT_M),
        (2, True, BACK_M),
        (1, True, OUT_M),
    ]


def test_trip_ends_at_a_terminal_that_the_bus_drives_through(model):
    speeds = shift_with(200, 0, 10)
    terminal = second_at(speeds, OUT_M + BACK_M - 1)
    speeds[terminal - 3 : terminal + 4] = 6
    assert [trip[:2] for trip in trips_of(followed(model, speeds))] == [(1, True), (2, True), (1, True)]


def test_in_a_layover_the_run_is_the_next_and_the_status_is_prior(model):
    estimates = followed(model, shift_with(30))
    assert (estimates.places.run[-29], estimates.status[-29]) == (2, Status.PRIOR)
    assert estimates.places.to_terminal_m[-1] == pytest.approx(BACK_M, abs=40)


def test_long_wait_on_the_way_does_not_end_the_trip_unless_the_speed_is_lost(model):
    speeds = shift_with(200, 10)
    stop = next(t for t in range(second_at(speeds, OUT_M + 1000), len(speeds)) if speeds[t] == speeds[t + 2] == 0)
    assert trips_of(followed(model, np.insert(speeds, stop, [0] * 900))) == [(1, True, OUT_M), (2, True, BACK_M)]
    switched_off = followed(model, np.insert(speeds, stop + 1, [math.nan] * 900))
    assert [whole for _, whole, _ in trips_of(switched_off)] == [True, False, False]


def test_shuffle_in_the_yard_is_no_trip_even_without_a_least_length(model):
    eager = replace(model, thresholds=replace(model.thresholds, min_trip_m=0.0))
    speeds = np.concatenate([shift_with(50), [3, 5, 5, 3], [0] * 50, run_of(7, 1), [0]])
    estimates = followed(eager, speeds)
    assert trips_of(estimates) == [(1, True, OUT_M), (2, True, BACK_M)]
    assert estimates.trips[1].segment.first_s > len(shift_with(50)) + 50


def test_trip_that_began_on_the_way_is_not_whole(model):
    speeds = shift_with(200, 10)
    stop = next(t for t in range(second_at(speeds, 600), len(speeds)) if speeds[t] == 0)
    assert [trip[:2] for trip in trips_of(followed(model, speeds[stop:]))] == [(1, False), (2, True)]


def test_after_a_hole_while_driving_the_place_must_be_found_again(model):
    speeds = shift_with(200, 200, 10)
    whole = followed(model, speeds).places
    first = next(t for t in range(second_at(speeds, OUT_M + 300), len(speeds)) if speeds[t : t + 15].min() > 15)
    speeds[first : first + 14] = math.nan
    places = followed(model, speeds).places
    assert places.run[first] == 2
    assert not places.run[first + 3 : second_at(speeds, np.nansum(speeds[:first]) / 3.6 + 140)].any()
    assert np.isnan(places.to_terminal_m[places.run == 0]).all()
    found = (places.run > 0) & (places.run == whole.run)
    assert found[-400:].all()
    assert abs(places.on_map_m - whole.on_map_m)[found].max() < 40


@pytest.mark.parametrize(("hole_s", "kept"), [(10, True), (60, False)])
def test_short_hole_at_rest_keeps_the_place(model, hole_s, kept):
    speeds = np.concatenate([shift_with(20), [math.nan] * hole_s, [0] * 5])
    assert followed(model, speeds).places.run[-1] == (2 if kept else 0)


def test_bus_on_another_route_is_never_located_and_unfamiliar_from_5_km(model):
    speeds = made_up_shift(0, [made_up_street(8, 3500), made_up_street(9, 3000)])
    estimates = followed(model, speeds)
    assert not estimates.places.run.any()
    assert set(estimates.status[second_at(speeds, 5020) :]) == {Status.UNFAMILIAR}
    assert estimates.status[second_at(speeds, 4900)] == Status.TRACKING
    assert all(trip.partial for trip, _ in estimates.trips)


def test_bus_that_leaves_its_route_is_soon_not_located_and_is_found_again_on_its_return(model):
    before, located_away = shift_with(100, 100), []
    for seed in range(8, 14):
        away = np.trim_zeros(route_shift(0, [made_up_street(seed, 2500)], [0]))
        run = followed(model, np.concatenate([before, away, shift_with(100, 100, seed=60)])).places.run
        located_away += (run[len(before) + second_at(away, 1000) : len(before) + len(away)] > 0).tolist()
        assert run[-300:].all()
    assert np.mean(located_away) < 0.1  # made-up streets are more alike than real ones


def test_frozen_speed_is_not_located(model):
    crawl = np.concatenate([shift_with(20), [1.5] * 200])  # too slow to be seen leaving the route
    run = followed(model, crawl).places.run
    assert (run[-21], run[-20]) == (2, 0)


def test_charge_target_follows_the_plan_only_where_located(model):
    planned = replace(model, charge_plan=ChargePlan(1000, {1: np.array([0, 10, 20, 30, 40])}))
    places = followed(planned, shift_with(50, 50)).places
    np.testing.assert_allclose(places.charge_target[places.run == 1], places.on_map_m[places.run == 1] / 100)
    assert np.isnan(places.charge_target[places.run != 1]).all()


def troubled_shifts():
    speeds = np.concatenate([made_up_shift(3, runs=3), [0] * 7300, shift_with(0, 70, 5), [math.nan] * 7300])
    speeds[700:730] = speeds[1500:1508] = math.nan
    return np.concatenate([speeds, shift_with(5)])


@pytest.mark.parametrize("parts", [2, 40, 500])
def test_no_split_changes_the_place_even_with_a_restart_at_each(model, parts):
    samples = samples_of(troubled_shifts())
    whole, estimator, pieces = Estimator(model).feed(samples), Estimator(model), []
    for block in split(samples, np.random.default_rng(parts), parts):
        pieces.append(estimator.feed(block))
        saved = msgpack.packb(stored(estimator.state))
        estimator = Estimator(model, state=restored(EstimatorState, msgpack.unpackb(saved)))
    for column, parts_of_it in zip(whole.places, zip(*(piece.places for piece in pieces), strict=True), strict=True):
        np.testing.assert_allclose(np.concatenate(parts_of_it), column, atol=1e-6)
    assert np.array_equal(np.concatenate([piece.status for piece in pieces]), whole.status)
    assert [trip for piece in pieces for trip in piece.trips] == whole.trips
    assert len(whole.trips) == 7


def test_later_driving_changes_no_earlier_place(model):
    speeds = troubled_shifts()[:2500]
    whole = followed(model, speeds).places
    for cut in np.random.default_rng(0).integers(1, len(speeds), 8):
        short = followed(model, speeds[:cut]).places
        np.testing.assert_allclose(np.array(short), np.array(whole)[:, : len(short.run)], atol=1e-6)
