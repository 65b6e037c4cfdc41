"""The daemon's present condition, as plain values."""

import math
import os
from dataclasses import asdict
from typing import Any

from firmware_bridge.daemon.no_speed import likely_causes
from firmware_bridge.daemon.plan import Plan
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.links.identifier import Identifier
from predictor.estimator import Estimates, Status
from predictor.place.places import NO_RUN, Places


def status(plan: Plan, disk_faults: dict[str, str], uptime_s: float) -> dict[str, Any]:
    logic, tick = plan.logic, plan.logic.last_tick
    links, rivals = (plan.input, plan.output), logic.publisher.rivals
    no_speed_causes = likely_causes(plan.input, logic)
    return {
        "pid": os.getpid(),
        "uptime_s": round(uptime_s),
        "state_dir": plan.state_dir and str(plan.state_dir.absolute()),
        "record_dir": plan.record_dir and str(plan.record_dir.absolute()),
        "disk_faults": disk_faults,
        "links": {str(link.wiring): link.condition for link in links},
        "link_caveats": {str(link.wiring): link.caveat for link in links if link.caveat},
        "output": logic.publisher.condition if logic.tracker else "recording only",
        "pgn_also_from": {f"0x{Identifier(value)}": frames for value, frames in rivals.frames_by_identifier.items()},
        "address": rivals.address,
        "frames_from_our_address": rivals.frames_from_address,
        "speed_source": logic.source,
        "stuck_senders": [logic.decoder.describe(sender) for sender in sorted(logic.stuck)],
        "why_no_speed": no_speed_causes and f"{plan.input.wiring} {no_speed_causes}",
        "speed_kmh": round(float(tick.samples.speed_kmh[-1]), 2) if tick and logic.source else None,
        "prediction": _prediction(logic.tracker, tick.estimates) if logic.tracker and tick and tick.estimates else None,
        "counters": asdict(logic.counters)
        | {
            "frames_sent": plan.output.sent,
            "frames_not_sent": plan.output.unsent,
            "link_faults": sum(link.faults for link in set(links)),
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
        "place": None if estimates.places is None else _place(estimates.places),
        "method": tracker.estimator.method,
        "calibration_id": tracker.model.calibration_id,
        "next_calibration_id": tracker.next_model and tracker.next_model.calibration_id,
        "recent_trips": len(tracker.recent),
        "recent_share_right": sum(s * share for s, share in tracker.recent) / seconds if seconds else None,
        "stale": tracker.stale(),
        "stale_judged_km": round(tracker.judged_km),
    }


def _place(places: Places) -> dict[str, Any]:
    def known(value: float, digits: int | None = None) -> float | None:
        return None if math.isnan(value) else round(value, digits)

    run = int(places.run[-1])
    return {
        "run": None if run == NO_RUN else run,
        "to_terminal_m": known(places.to_terminal_m.item(-1)),
        "to_terminal_s": known(places.to_terminal_s.item(-1)),
        "charge_target": known(places.charge_target.item(-1), 1),
    }
