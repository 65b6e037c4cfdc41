import numpy as np
import pytest

from firmware_bridge.bench.route_drive import Stop, Street, route_shift
from offline_training.routes.mapping import map_routes
from offline_training.settings import Settings
from offline_training.shifts import cut_shifts
from offline_training.training import learn_model
from predictor import model_file
from predictor.estimator import Estimator
from predictor.thresholds import Thresholds
from tests.driving import STREETS, made_up_model, made_up_shift, made_up_street, trained_on
from tests.route_scores import scored, shifts_of
from tests.route_scores import trained_on as trained_on_files
from tests.support import public, samples_of, tripcast
from tests.synthetic import synthetic_shift

OTHER_STREETS = [made_up_street(3, 4000), made_up_street(4, 3300)]


def mapped(shifts, days=None):
    days = days or range(len(shifts))
    recordings = [samples_of(speeds, 1_700_000_000 + day * 86400) for day, speeds in zip(days, shifts, strict=True)]
    return map_routes(cut_shifts(recordings, Thresholds()), Thresholds(), least_trips=1)


def run_lengths(route_map):
    return [[round(run.length_m, -2) for run in route.runs] for route in route_map.routes]


def joined(*streets):
    """One street after the other, with no terminal between."""
    starts_m = np.cumsum([0, *(10 * len(street.cruise_kmh) for street in streets)])
    stops = [s._replace(at_m=s.at_m + m) for street, m in zip(streets, starts_m, strict=False) for s in street.stops]
    return Street(np.concatenate([street.cruise_kmh for street in streets]), stops)


def test_loop_its_runs_and_their_trips_are_found_and_the_model_keeps_its_size():
    model = made_up_model()
    assert run_lengths(model.route_map) == [[3000, 2400]]
    assert model.route_map.routes[0].length_m == pytest.approx(5400, abs=20)
    assert model.trained_on.trips == 8 * 6
    assert len(model_file.pack(model)) <= 1024 * (16 + 2 * 5.4)


def test_same_shifts_in_any_order_give_the_same_bytes():

    recordings = [samples_of(made_up_shift(day), 1_700_000_000 + day * 86400) for day in range(8)]
    assert model_file.pack(learn_model(recordings[::-1], Settings())) == model_file.pack(made_up_model())


def test_mixed_routes_that_share_a_street_are_told_apart_and_the_most_driven_comes_first():
    branch = [joined(STREETS[0], made_up_street(5, 2000)), OTHER_STREETS[1]]
    shifts = [made_up_shift(seed, branch, 4) for seed in range(3)] + [made_up_shift(seed) for seed in range(3, 8)]
    model = trained_on(shifts)
    assert [sorted(lengths) for lengths in run_lengths(model.route_map)] == [[2400, 3000], [3300, 5000]]
    for streets, route in ((STREETS, 0), (branch, 1)):
        run = Estimator(model).feed(samples_of(made_up_shift(20, streets))).places.run
        assert set(run[len(run) // 3 :]) == {each.number for each in model.route_map.routes[route].runs}


def test_odometers_that_differ_give_one_route():
    shifts = [made_up_shift(seed) * (0.985 + 0.015 * (seed % 3)) for seed in range(6)]
    assert run_lengths(mapped(shifts).route_map) == [[3000, 2400]]


def test_map_follows_the_road_as_it_was_driven_last_but_not_one_days_diversion():
    first, second = made_up_street(6, 2000), made_up_street(7, 2000)
    old, new = [joined(first, second), STREETS[1]], [joined(first, made_up_street(8, 300), second), STREETS[1]]
    shifts = [made_up_shift(seed, old) for seed in range(5)] + [made_up_shift(5, new, 8)]
    assert sorted(*run_lengths(mapped(shifts, [0, 1, 2, 3, 4, 365]).route_map)) == [2400, 4300]
    assert sorted(*run_lengths(mapped(shifts).route_map)) == [2400, 4000]


def test_timing_point_is_no_terminal_and_a_circle_has_one_run():
    timed = STREETS[0]._replace(stops=[*STREETS[0].stops, Stop(1500, 1, 65)])
    assert run_lengths(mapped([made_up_shift(seed, [timed, STREETS[1]]) for seed in range(4)]).route_map) == [
        [3000, 2400]
    ]
    assert run_lengths(mapped([made_up_shift(seed, OTHER_STREETS[:1]) for seed in range(3)]).route_map) == [[4000]]


def test_way_from_the_depot_is_learnt_so_that_a_short_first_layover_ends_it():
    def from_depot(seed, layover_s):
        depot_run = np.trim_zeros(route_shift(seed, [made_up_street(9, 1800)], [0]), "b")
        return np.concatenate([depot_run, np.zeros(layover_s), made_up_shift(seed)])

    model = trained_on([from_depot(seed, 200) for seed in range(8)])
    trips = [trip for trip, _ in Estimator(model).feed(samples_of(from_depot(30, 10))).trips]
    assert [(round(trip.distance_m, -2), trip.partial) for trip in trips[:2]] == [(1800, True), (3000, False)]


def test_without_a_loop_or_with_one_under_half_of_the_driving_there_is_no_map():
    elsewhere = [synthetic_shift(seed) for seed in range(5)]
    assert "no closed loop" in mapped(elsewhere).why_no_map
    minority = mapped(elsewhere + [made_up_shift(seed) for seed in range(3)])
    assert (minority.route_map, minority.why_no_map[:22]) == (None, "the routes found cover")


def test_one_way_trips_by_phone_give_no_map(tmp_path):
    options = ["--speed-unit", "m/s", "--idle-speed-kmh", 4]
    assert (
        "has no map, as no closed loop" in tripcast("train", public("durgapur"), *options, "-o", tmp_path / "a").stdout
    )


def test_example_model_finds_route_83_on_later_days_and_not_on_other_routes(example_model):
    own = scored(example_model, shifts_of("route-83/test")[::5])
    assert own.located.mean() > 0.97
    assert own.within_m < 80
    assert abs(own.off_s).mean() < 60
    assert own.one_trip.mean() > 0.92
    others = scored(example_model, shifts_of("other-routes/N1", "other-routes/N2")[::2])
    assert others.moving_located.mean() < 0.04
    assert others.moving_unfamiliar.mean() > 0.75


def test_three_real_routes_are_found_in_mixed_logs():
    route_72, route_33 = shifts_of("other-routes/72"), shifts_of("other-routes/33")
    model = trained_on_files(shifts_of("route-83/train")[-10:] + route_72[:10] + route_33[:5])
    assert sorted(round(route.length_m / 1000) for route in model.route_map.routes) == [15, 18, 24]
    for later in (route_72[10:], route_33[5:]):
        scores = scored(model, later)
        assert scores.located.mean() > 0.95
        assert scores.within_m < 125
