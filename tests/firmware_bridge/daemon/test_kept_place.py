from dataclasses import replace

import numpy as np
import pytest

from firmware_bridge.bench.route_drive import route_shift
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.model_store import save_model
from predictor.estimator import DEFAULT_METHOD
from predictor.place.charge_plan import ChargePlan
from tests.driving import STREETS, made_up_model
from tests.support import samples_of

OUT, BACK = (np.trim_zeros(route_shift(5, [street], [0])).tolist() for street in STREETS)
TO_THE_TERMINAL = [0, *OUT, *[0] * 10]


def runs(daemon, speeds):
    published = []
    for speed in speeds:
        daemon.drive([speed])
        published.append(int(daemon.plan.logic.last_tick.estimates.places.run[-1]))
    return published


@pytest.mark.parametrize("rebooted", [False, True])
def test_place_survives_a_restart_and_is_a_hint_after_a_reboot(bench, tmp_path, rebooted):
    save_model(made_up_model(), model := tmp_path / "model")
    first = bench(model=str(model), state_dir=tmp_path)
    first.drive(TO_THE_TERMINAL)
    first.stop()
    now_s, boot_id = (20.0, "another") if rebooted else (first.now_s + 3, "boot1234")
    speeds = [0, 0, 0, *BACK[:200]]
    again = runs(bench(now_s, boot_id=boot_id, model=str(model), state_dir=tmp_path), speeds)
    cold = runs(bench(model=str(model)), speeds)
    assert again[2] == (0 if rebooted else 2)
    assert set(again[again.index(2) :]) == {2}
    assert again.count(2) > cold.count(2) + 20


def test_calibrated_model_takes_over_at_the_terminal_with_the_place():
    tracker = Tracker(made_up_model(), DEFAULT_METHOD)
    tracker.feed(samples_of(TO_THE_TERMINAL))
    tracker.queue(replace(made_up_model(), charge_plan=ChargePlan(20.0, {2: np.array([70])})))
    places = tracker.feed(samples_of([0], len(TO_THE_TERMINAL))).places
    assert (places.run.tolist(), places.charge_target.tolist()) == ([2], [70])
