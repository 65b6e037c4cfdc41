import random
from dataclasses import replace

import pytest

from firmware_bridge.daemon import loop, saved_state
from firmware_bridge.daemon.status import status
from firmware_bridge.model_store import save_model
from predictor.estimator import Method

TRIP = [0, 0, 5] + [40] * 100 + [5, 0]


def prediction(daemon):
    return status(daemon.plan, {}, 0)["prediction"]


def test_restart_publishes_what_an_unbroken_run_with_that_hole_would(bench, tmp_path):
    unbroken, first = bench(), bench(state_dir=tmp_path)
    for daemon in (unbroken, first):
        daemon.drive(TRIP + [0] * 130 + TRIP + [None] * 5)
    first.stop()
    unbroken.drive([None] * 30)
    second = bench(unbroken.now_s, state_dir=tmp_path)
    for daemon in (unbroken, second):
        daemon.drive([None] * 2 + TRIP + [0] * 130)
    resumed, expected = ([f | {"Counter": 0, "Checksum": 0} for f in d.published[-230:]] for d in (second, unbroken))
    assert resumed == expected
    assert prediction(second) == prediction(unbroken)
    assert prediction(second)["recent_trips"] == 2


def test_crash_costs_at_most_a_minute_and_saves_come_no_more_often(bench, tmp_path, monkeypatch):
    first, saves_s, write = bench(state_dir=tmp_path), [], saved_state.SavedState.write
    monkeypatch.setattr(saved_state.SavedState, "write", lambda *args: (saves_s.append(first.now_s), write(*args)))
    first.drive([0] * 100 + [36] * 200)
    first.crash()
    assert [second - saves_s[0] for second in saves_s] == [0, 60, 120, 180]
    second = bench(first.now_s + 5, state_dir=tmp_path)
    second.drive([None])
    assert 1400 <= prediction(second)["trip_m"] <= 2000


def test_start_removes_its_own_drafts_and_no_file_of_the_user(bench, tmp_path):
    kept = {".state.msgpack.bak", ".state.msgpack.old.tmp", ".state.msgpack.12.tmp.keep", ".notes.12.tmp"}
    for name in (*kept, ".state.msgpack.4711.tmp"):
        (tmp_path / name).touch()
    bench(state_dir=tmp_path)
    assert {path.name for path in tmp_path.glob(".*")} == kept


def test_long_time_away_closes_the_trip(bench, tmp_path):
    first = bench(state_dir=tmp_path)
    first.drive(TRIP)
    first.stop()
    second = bench(first.now_s + 600, state_dir=tmp_path)
    second.drive([0] * 3)
    assert (prediction(second)["status"], prediction(second)["recent_trips"]) == ("prior", 1)


@pytest.mark.parametrize(
    ("spoil", "settings", "reason"),
    [
        (bytes, {"method": Method.PAPER}, "another model or method"),
        (lambda data: data[:-9], {}, "damaged"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], {}, "damaged"),
        (lambda data: random.Random(0).randbytes(500), {}, "damaged"),
        (lambda data: b"", {}, "damaged"),
        (lambda data: data.replace(b"state\x02", b"state\x63"), {}, "format 99"),
    ],
)
def test_unusable_state_is_set_aside_with_one_line(bench, tmp_path, caplog, spoil, settings, reason):
    first, path = bench(state_dir=tmp_path), tmp_path / "state.msgpack"
    first.drive(TRIP)
    first.stop()
    path.write_bytes(spoilt := spoil(path.read_bytes()))
    second = bench(first.now_s + 2, state_dir=tmp_path, **settings)
    second.drive([0] * 3)
    (line,) = caplog.messages
    assert reason in line
    assert prediction(second)["status"] == "prior"
    assert path.with_suffix(".set-aside").read_bytes() == spoilt


def test_new_model_takes_over_when_the_trip_closes_and_a_bad_one_never(bench, tmp_path, mapless_model, caplog):
    path = tmp_path / "model"
    save_model(replace(mapless_model, calibration_id=1), path)
    daemon = bench(model=str(path), method=Method.PAPER)
    daemon.drive(TRIP)
    save_model(replace(mapless_model, calibration_id=2), path)
    loop.reload_model(daemon.plan)
    daemon.drive([0] * 125)
    assert {f["CalibrationId"] for f in daemon.published if f["Status"] == "tracking"} == {1}
    assert daemon.published[-1]["CalibrationId"] == 2
    assert prediction(daemon)["probabilities"] == mapless_model.transition[2].round(3).tolist()

    path.write_bytes(path.read_bytes()[:-1])
    loop.reload_model(daemon.plan)
    daemon.poll(7200)
    daemon.drive([0] * 3)
    assert "the running model stays" in caplog.text
    assert daemon.published[-1]["CalibrationId"] == 2
    assert prediction(daemon)["probabilities"] == mapless_model.initial.round(3).tolist()


def test_reboot_begins_a_shift_and_keeps_the_recent_figures(bench, tmp_path, caplog):
    first = bench(state_dir=tmp_path)
    first.drive(TRIP + [0] * 130 + TRIP)
    first.stop()
    second = bench(20.0, state_dir=tmp_path, boot_id="another")
    second.drive([0] * 3)
    assert (prediction(second)["status"], prediction(second)["recent_trips"]) == ("prior", 1)
    assert second.plan.logic.tracker.judged_km == pytest.approx(2 * sum(TRIP) / 3600)
    assert not caplog.messages


def test_model_with_the_same_id_and_other_classes_is_refused(bench, tmp_path, mapless_model, caplog):
    path, trips = tmp_path / "model", mapless_model.trips
    save_model(mapless_model, path)
    daemon = bench(model=str(path))
    save_model(replace(mapless_model, trips=replace(trips, centroids=trips.centroids * 1.1)), path)
    loop.reload_model(daemon.plan)
    daemon.drive([0] * 3)
    assert "but other classes" in caplog.text
    assert (daemon.plan.logic.tracker.model.trips.centroids == trips.centroids).all()
