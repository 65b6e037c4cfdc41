"""Tables that are not logged once a second."""

import numpy as np
import pytest

import tripcast
from predictor.errors import InputError
from tests.firmware_bridge.logs.reading import read, rows
from tests.support import public, refusal
from tests.synthetic import synthetic_shift


def table(path, time_s, speed_kmh):
    path.write_text("time_s,speed_kmh\n" + "".join(f"{t},{v}\n" for t, v in zip(time_s, speed_kmh, strict=True)))
    return path


def speeds(path, time_s, speed_kmh):
    return [speed for _, speed in rows(read(table(path / "a", time_s, speed_kmh))[0][0])]


def on_change(time_s, speed_kmh):
    changed = np.diff(speed_kmh, prepend=np.nan) != 0
    return time_s[changed], speed_kmh[changed]


def jittered(time_s, speed_kmh):
    moments_s = time_s + np.random.default_rng(0).uniform(-0.3, 0.3, len(time_s))
    return moments_s, np.interp(moments_s, time_s, speed_kmh)


def test_slow_rows_are_joined_by_lines_but_not_across_a_hole(tmp_path):
    assert speeds(tmp_path, [0, 2, 4, 6, 12], [0, 10, 20, 10, 30]) == [0, 5, 10, 15, 20, 15, *[10] * 4, None, None, 30]


def test_rows_each_second_keep_their_values_whatever_their_phase(tmp_path):
    assert speeds(tmp_path, [0.5, 1.5, 2.5, 4.5, 5.5], [0, 10, 20, 40, 50]) == [0, 10, 20, 20, 40]


def test_table_logged_on_change_gives_the_whole_drive(tmp_path):
    drive = np.append(synthetic_shift(0).round(), 3)
    assert speeds(tmp_path, *on_change(np.arange(len(drive)), drive)) == drive.tolist()


def test_silence_at_a_stop_is_a_hole_if_the_logger_writes_repeats(tmp_path):
    assert None in speeds(tmp_path, [0, 1, 2, 3, 4, 60, 61], [9, 5, 0, 0, 0, 2, 5])


def test_silence_after_which_the_bus_is_under_way_is_a_hole_even_if_logged_on_change(tmp_path):
    got = speeds(tmp_path, [0, 1, 2, 20, 21, 22, 40, 41], [9, 5, 0, 2, 5, 0, 40, 41])
    assert (got[19], got[39]) == (0, None)


def test_rows_too_far_apart_are_refused_for_that(tmp_path):
    with pytest.raises(InputError, match="5 s apart, and beyond 3 s"):
        speeds(tmp_path, [0, 5, 10, 15], [0, 10, 20, 10])


def test_logger_that_slows_down_while_parked_is_judged_by_its_driving(tmp_path):
    assert speeds(tmp_path, [0, 60, 120, 180, 240, 241, 242, 243], [0, 0, 0, 0, 0, 4, 8, 9])[-3:] == [4, 8, 9]


def test_train_refuses_trips_that_are_full_of_holes(tmp_path):
    drive = synthetic_shift(0)
    moving = np.flatnonzero(drive > 1)
    log = table(tmp_path / "a", moving, drive[moving])
    assert "no speed in over 15%" in refusal("train", log, "-o", tmp_path / "model")


@pytest.mark.parametrize(
    ("logger", "share"), [(on_change, 0.95), (lambda t, v: (t[::2], v[::2]), 0.88), (jittered, 0.88)]
)
def test_real_shifts_keep_their_class(tmp_path, example_model, logger, share):
    def published(log):
        blocks = list(tripcast.replay(log, example_model))
        return {t: c for b in blocks for t, c in zip(b.samples.second.tolist(), b.trip_class.tolist(), strict=True)}

    same = []
    for shift in sorted(public("ztbus/route-83/train").iterdir())[::64]:
        time_s, speed_mps = np.loadtxt(shift, delimiter=",", skiprows=1).T
        clean, other = published(shift), published(table(tmp_path / "a", *logger(time_s, speed_mps * 3.6)))
        same += [other.get(t) == clean[t] for t in time_s[speed_mps * 3.6 >= 1].tolist()]
    assert np.mean(same) >= share
