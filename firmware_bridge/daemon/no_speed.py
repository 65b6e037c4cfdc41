"""Why a link that is up has never given a speed."""

import logging
import math

from firmware_bridge.daemon.logic import Logic
from firmware_bridge.links.link import Link, State

log = logging.getLogger(__name__)

_PATIENCE_S = 8  # an slcan adapter may take 4 s to open, and the slowest senders send once a second


def likely_causes(link: Link, logic: Logic) -> str | None:
    counters = logic.counters
    if link.state not in (State.UP, State.BLOCKED) or counters.speed_frames > counters.invalid_speeds:
        return None
    if not link.carried_frames:
        return "has carried no frame; check the ignition, the bit rate, the wiring and the termination"
    if not counters.speed_frames:
        return (
            f"carries frames, but none with {logic.decoder}; check that this is the right bus, "
            "and `source`, or set `dbc` and `signal` if the speed is elsewhere"
        )
    return f"carries {logic.decoder}, but only as not available or invalid; check the ignition, `source` and `signal`"


class NoSpeedWatch:
    """Puts the causes into the journal once they have lasted."""

    def __init__(self) -> None:
        self._causes: str | None = None
        self._report_s = math.inf

    def check(self, link: Link, logic: Logic, now_s: float) -> None:
        causes = likely_causes(link, logic)
        if causes != self._causes:
            self._causes, self._report_s = causes, now_s + _PATIENCE_S
        if causes and now_s >= self._report_s:
            log.warning("%s is up and %s", link.wiring, causes)
            self._report_s = math.inf
