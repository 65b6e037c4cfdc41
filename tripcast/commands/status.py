"""Shows what each daemon on this machine is doing. Exits 1 if none answers."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from firmware_bridge.daemon.status_socket import running_daemons
from tripcast.terminal import clock

EXAMPLE = "tripcast status"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="only the daemon that uses this folder")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each")


def execute(args: argparse.Namespace) -> int:
    shown = 0
    for daemon in running_daemons(args.state_dir):
        if "links" not in daemon:
            print(f"tripcast: process {daemon['pid']} does not answer", file=sys.stderr)
            continue
        if args.json:
            print(json.dumps(daemon))
        else:
            if shown:
                print()
            for label, text in _lines(daemon):
                print(f"{label + ':':14}{text}")
        shown += 1
    if not shown:
        print("tripcast: no daemon answers; see `systemctl status tripcast`", file=sys.stderr)
    return 0 if shown else 1


def _lines(daemon: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "process", f"{daemon['pid']}, running for {clock(daemon['uptime_s'])}"
    for wiring, condition in daemon["links"].items():
        yield "link", f"{wiring} is {condition}"
    for wiring, caveat in daemon["link_caveats"].items():
        yield "note", f"{wiring}: {caveat}"
    if daemon["speed_source"]:
        yield "speed", f"{daemon['speed_kmh']:.1f} km/h from {daemon['speed_source']}"
    else:
        yield "speed", f"none: {daemon['why_no_speed']}" if daemon["why_no_speed"] else "none"
    for sender in daemon["stuck_senders"]:
        yield "ignored", f"{sender}, which is stuck at 0"
    yield "output", daemon["output"]
    for identifier, frames in daemon["pgn_also_from"].items():
        yield "conflict", f"another node sends our PGN, as {identifier} ({frames:,} frames)"
    if frames := daemon["frames_from_our_address"]:
        yield "conflict", f"another node uses our address 0x{daemon['address']:02X} ({frames:,} frames)"
    if prediction := daemon["prediction"]:
        yield from _prediction_lines(prediction)
    yield "recording", daemon["record_dir"] or "off"
    for what, fault in daemon["disk_faults"].items():
        yield "disk fault", f"cannot write {what}: {fault}"
    yield "counters", ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in daemon["counters"].items())


def _prediction_lines(now: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "status", now["status"] + ("" if now["trip_m"] is None else f", {now['trip_m'] / 1000:.2f} km into the trip")
    shares = ", ".join(f"{probability:.0%}" for probability in now["probabilities"] or ())
    yield "class", f"{now['trip_class']} (probabilities {shares})" if now["trip_class"] else "not available"
    if now["place"]:
        yield "place", _place_words(now["place"])
    waiting = "" if now["next_calibration_id"] is None else f"; 0x{now['next_calibration_id']:04X} follows this trip"
    yield "model", f"calibration id 0x{now['calibration_id']:04X}, method {now['method']}{waiting}"
    count, right = now["recent_trips"], now["recent_share_right"]
    yield "recent trips", f"{count}, predicted right in {right:.0%} of their seconds" if count else "none yet"
    for sign in now["stale"] or [f"no sign of it in the last {now['stale_judged_km']:,} km"]:
        yield "stale", sign


def _place_words(place: dict[str, Any]) -> str:
    if place["run"] is None:
        return "not located"
    words = f"run {place['run']}, {place['to_terminal_m'] / 1000:.2f} km"
    if place["to_terminal_s"] is not None:
        words += f" and {clock(place['to_terminal_s'])}"
    words += " to the terminal"
    return words if place["charge_target"] is None else f"{words}; charge target {place['charge_target']:g}%"
