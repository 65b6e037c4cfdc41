"""The thin loop that owns the links, the signals and the monotonic clock."""

import logging
import signal
import time
from contextlib import closing
from pathlib import Path

from firmware_bridge.daemon.plan import Plan
from firmware_bridge.daemon.status import status
from firmware_bridge.daemon.status_socket import StatusSocket
from firmware_bridge.daemon.storage import Storage
from firmware_bridge.daemon.systemd import notify
from firmware_bridge.model_store import load_model
from predictor.errors import InputError

log = logging.getLogger(__name__)

# Reading in batches costs far less than waking for each frame, cannot spin, and answers within J1939's 200 ms.
POLL_S = 0.1


def clock_s() -> float:
    """Monotonic, the same for every process of this boot, and running through a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def serve(plan: Plan) -> None:
    """Runs until SIGTERM or SIGINT."""
    signals: set[int] = set()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.add(number))
    started_s, logic = clock_s(), plan.logic
    storage = Storage(plan, Path("/proc/sys/kernel/random/boot_id").read_text().strip(), started_s)
    log.info("%s", plan)
    with closing(plan.input), closing(plan.output), closing(StatusSocket(plan.state_dir)) as callers:
        notify("READY=1")
        while not signals - {signal.SIGHUP}:
            if signals:
                signals.discard(signal.SIGHUP)
                reload_model(plan)
            second = logic.second
            poll(plan)
            if logic.second != second and logic.last_tick:
                storage.keep(logic.last_tick, clock_s())
                notify("WATCHDOG=1")
            callers.answer(lambda: status(plan, storage.faults, clock_s() - started_s))
            time.sleep(POLL_S - clock_s() % POLL_S)
        notify("STOPPING=1")
        storage.close(clock_s())


def poll(plan: Plan) -> None:
    joins = plan.output.joins
    from_input = plan.input.receive(clock_s())
    from_output = from_input if plan.output is plan.input else plan.output.receive(clock_s())
    if plan.output.joins != joins:
        plan.logic.publisher.join()
    for frame in plan.logic.step(from_input, from_output, clock_s()):
        if not plan.output.send(frame):
            plan.logic.publisher.not_sent(frame)
    plan.no_speed_watch.check(plan.input, plan.logic, clock_s())


def reload_model(plan: Plan) -> None:
    if not (plan.logic.tracker and plan.model_path):
        return
    try:
        model = load_model(plan.model_path)
    except InputError as error:
        log.error("the running model stays: %s", error)
    else:
        plan.logic.tracker.queue(model)
