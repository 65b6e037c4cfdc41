"""The daemon's present condition, as plain values."""

import os
from typing import Any

from firmware_bridge.daemon.plan import Plan
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.output.published_frame import Identifier
from predictor.estimator import Estimates, Status


def status(plan: Plan, disk_faults: dict[str, str], uptime_s: float) -> dict[str, Any]:
    logic, tick = plan.logic, plan.logic.last_tick
    return {
        "pid": os.getpid(),
        "uptime_s": round(uptime_s),
        "state_dir": plan.state_dir and str(plan.state_dir.absolute()),
        "record_dir": plan.record_dir and str(plan.record_dir.absolute()),
        "disk_faults": disk_faults,
        "links": {str(link.wiring): link.condition for link in (plan.input, plan.output)},
        "output": logic.publisher.condition if logic.tracker else "recording only",
        "pgn_also_from": {f"0x{Identifier(value)}": frames for value, frames in logic.publisher.rivals.items()},
        "speed_source": logic.source,
        "speed_kmh": round(float(tick.samples.speed_kmh[-1]), 2) if tick and logic.source else None,
        "prediction": _prediction(logic.tracker, tick.estimates) if logic.tracker and tick and tick.estimates else None,
        "counters": logic.counters
        | {
            "frames_sent": plan.output.sent,
            "frames_not_sent": plan.output.unsent,
            "link_faults": sum(link.faults for link in {plan.input, plan.output}),
        },
    }


def _prediction(tracker: Tracker, estimates: Estimates) -> dict[str, Any]:
    trip_class, trip = int(estimates.trip_class[-1]), tracker.estimator.trip
    seconds = sum(duration_s for duration_s, _ in tracker.recent)
    return {
        "status": Status(estimates.status[-1]).name.lower(),
        "trip_class": trip_class or None,
        "probabilities": estimates.probabilities[-1].round(3).tolist() if trip_class else None,
        "snippet_class": int(estimates.snippet_class[-1]) or None,
        "trip_m": trip and round(trip.distance_m),
        "method": tracker.estimator.method,
        "calibration_id": tracker.model.calibration_id,
        "next_calibration_id": tracker.next_model and tracker.next_model.calibration_id,
        "recent_trips": len(tracker.recent),
        "recent_share_right": sum(s * share for s, share in tracker.recent) / seconds if seconds else None,
    }
