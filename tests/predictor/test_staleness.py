"""On real shifts that the example model and the released one have not seen, as driven and as altered here."""

import numpy as np
import pytest

from firmware_bridge.bench.route_drive import example_shift
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.logs.findings import Findings
from firmware_bridge.speed.source import InputOptions
from offline_training.shifts import read_samples
from predictor.estimator import Estimator, Method
from predictor.logbook import Driving, Logbook
from predictor.staleness import Kind, signs_of_staleness
from predictor.thresholds import Thresholds
from tests.altered_shifts import cut_short, extended, layover_moved, slower
from tests.support import public, samples_of, split


@pytest.fixture(scope="module")
def later():
    paths = sorted(public("ztbus/route-83/test").iterdir())[:10]
    recordings = read_samples(paths, InputOptions(), Thresholds(), Findings())
    return [np.nan_to_num(samples.speed_kmh) for samples in recordings]


def driving_of(model, blocks):
    estimator, logbook, driving = Estimator(model, Method.PAPER), Logbook(model), Driving.none(model)
    for samples in blocks:
        logbook.note(estimator.feed(samples), driving)
    return driving


def signs(model, shifts):
    return signs_of_staleness(model, Driving.total(driving_of(model, [samples_of(shift)]) for shift in shifts))


@pytest.mark.parametrize("name", ["example_model", "mapless_model"])
def test_later_days_give_no_sign_however_few(request, name, later):
    model = request.getfixturevalue(name)
    shifts = [driving_of(model, [samples_of(shift)]) for shift in later]
    for first in range(len(shifts)):
        for last in range(first, len(shifts)):
            assert signs_of_staleness(model, Driving.total(shifts[first : last + 1])) == []


@pytest.mark.parametrize(("name", "factor"), [("example_model", 1.15), ("mapless_model", 1.2), ("example_model", 0.8)])
def test_other_run_times_are_a_sign(request, name, factor, later):
    found = signs(request.getfixturevalue(name), [slower(shift, factor) for shift in later])
    first, *_ = (sign for sign in found if sign.kind is Kind.TIMES)
    assert ("more time" if factor > 1 else "less time") in first.finding
    assert "train --keep" in str(first)


@pytest.mark.parametrize(
    ("alter", "run", "metres"),
    [(layover_moved, 1, -300), (layover_moved, 2, 300), (cut_short, 1, 400), (extended, 2, 400)],
)
def test_moved_terminal_is_named(example_model, later, alter, run, metres):
    found = signs(example_model, [alter(shift, example_model, run, metres) for shift in later[:8]])
    (terminal,) = (sign for sign in found if sign.kind is Kind.TERMINAL)
    assert f"terminal of run {run} " in terminal.finding


@pytest.mark.parametrize(("hours", "kinds"), [(4, []), (100, [Kind.MIX])])
def test_one_class_alone_is_a_sign_only_if_it_lasts(mapless_model, hours, kinds):
    driving = Driving.none(mapless_model)
    driving.class_s[1] = hours * 3600
    assert [sign.kind for sign in signs_of_staleness(mapless_model, driving)] == kinds


def test_any_split_gives_the_same_sums(example_model):
    samples = samples_of(example_shift(0))
    whole = driving_of(example_model, [samples])
    parts = driving_of(example_model, split(samples, np.random.default_rng(0), 300))
    assert (whole.trips, sum(whole.layovers[1:])) == ([0, 2, 2], 3)
    for name, sums in vars(whole).items():
        assert getattr(parts, name) == pytest.approx(sums)


def test_daemon_notices_across_reboots_and_forgets_what_is_long_past(mapless_model, later, caplog):
    saved = Tracker(mapless_model, Method.PAPER).save()

    def after_days(shifts):
        nonlocal saved
        for shift in shifts:
            daemon = Tracker(mapless_model, Method.PAPER)
            daemon.resume_after_reboot(saved)
            daemon.feed(samples_of([*shift, *[0] * 130]))
            saved = daemon.save()
        return daemon

    assert after_days(later * 3).stale() == []
    assert "more time than in training" in after_days(slower(shift, 1.2) for shift in later).stale()[0]
    assert "the model may be stale" in caplog.text
    recovered = after_days(later * 4)
    assert recovered.stale() == []
    assert 1900 < recovered.judged_km < 2800  # a whole shift at a time overfills the pages
