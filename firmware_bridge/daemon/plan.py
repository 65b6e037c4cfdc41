"""Turns a configuration into the daemon's parts, and refuses one that is incomplete or unsafe. It opens no bus."""

import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from firmware_bridge.daemon.config import Config
from firmware_bridge.daemon.logic import Logic
from firmware_bridge.daemon.no_speed import NoSpeedWatch
from firmware_bridge.daemon.publisher import Publisher
from firmware_bridge.daemon.tracker import Tracker
from firmware_bridge.j1939.address_claim import default_name
from firmware_bridge.j1939.pgn import NULL_ADDRESS, is_proprietary, source_of
from firmware_bridge.links.filters import Filters, passes
from firmware_bridge.links.identifier import Identifier
from firmware_bridge.links.link import Link
from firmware_bridge.links.wiring import Wiring
from firmware_bridge.model_store import load_model
from firmware_bridge.output.published_frame import DEFAULT_IDENTIFIER, Identifiers
from firmware_bridge.speed.source import InputOptions, speed_decoder
from predictor.errors import InputError


@dataclass(frozen=True)
class Plan:
    logic: Logic
    input: Link
    output: Link  # the same as `input` where one bus serves both
    model_path: str | None
    state_dir: Path | None
    record_dir: Path | None
    record_bytes: int
    no_speed_watch: NoSpeedWatch = field(default_factory=NoSpeedWatch)

    def __str__(self) -> str:
        tracker, parts = self.logic.tracker, [f"speed from {self.input.wiring}"]
        if tracker:
            parts.append(f"model {self.model_path} (calibration id 0x{tracker.model.calibration_id:04X})")
        parts.append(f"{self.logic.publisher.condition} on {self.output.wiring}" if tracker else "sending nothing")
        parts.append(f"recording to {self.record_dir}" if self.record_dir else "not recording")
        return "; ".join(parts)


def make_plan(config: Config) -> Plan:
    if not (config.interface and config.channel):
        raise InputError("say where the speed is with --interface and --channel, as in socketcan and can0")
    if not (config.model or config.record_only):
        raise InputError(
            "give the route's model with --model (`example` on a bench), or collect logs with --record-only"
        )
    speed_side = Wiring(config.interface, config.channel, config.bitrate)
    output_side = _output_side(config, speed_side)
    transmit = not (config.listen_only or config.record_only)
    if transmit and config.identifier is None and not output_side.is_bench:
        raise InputError(
            f"{output_side} may be a real vehicle, whose proprietary identifiers are its own; "
            "state a free one with --identifier, or begin with --listen-only"
        )
    decoder = speed_decoder(InputOptions(config.dbc, config.signal, config.source, speed_unit=config.speed_unit))
    identifiers = _identifiers(config, output_side, decoder.filters if output_side == speed_side else [])
    model_path = None if config.record_only else config.model
    tracker = Tracker(load_model(model_path), config.method) if model_path else None
    has_map = tracker is not None and tracker.model.route_map is not None
    publisher = Publisher(identifiers, _j1939_name(config), transmit, has_map)

    if output_side == speed_side:
        speed_link = output_link = Link(speed_side, [*decoder.filters, *publisher.filters], silent=not transmit)
    else:
        # A lone sender needs its frames acknowledged, so only a daemon that sends nothing asks for silence.
        speed_link = Link(speed_side, decoder.filters, silent=not transmit)
        output_link = Link(output_side, publisher.filters, silent=not transmit)
    state_dir = config.state_dir or (Path(folder) if (folder := os.environ.get("STATE_DIRECTORY")) else None)
    logic, record_dir = Logic(decoder, tracker, publisher), _record_dir(config, state_dir)
    return Plan(logic, speed_link, output_link, model_path, state_dir, record_dir, config.record_mb * 1_000_000)


def _output_side(config: Config, speed_side: Wiring) -> Wiring:
    interface = config.output_interface or speed_side.interface
    if config.output_channel is None and (config.output_interface or config.output_bitrate):
        raise InputError("a separate output needs its channel; add --output-channel")
    if config.output_channel is None or (interface, config.output_channel) == (
        speed_side.interface,
        speed_side.channel,
    ):
        return speed_side
    return Wiring(interface, config.output_channel, config.output_bitrate, "--output-bitrate")


def _identifiers(config: Config, output_side: Wiring, speed_filters: Filters) -> Identifiers:
    trip, route = Identifiers.choose(config.identifier or DEFAULT_IDENTIFIER, config.route_identifier)
    _check_identifier(trip, config, speed_filters)
    if route is None:
        return Identifiers(trip, None)
    if config.route_identifier is None:
        # On a vehicle nothing is sent unasked, so that an upgrade or a new model puts nothing new on its bus.
        usable = output_side.is_bench and not passes(speed_filters, route.value, route.extended)
        return Identifiers(trip, route if usable else None)
    _check_identifier(route, config, speed_filters)
    if config.address_claim and trip.extended and route.extended and source_of(trip.value) != source_of(route.value):
        raise InputError(
            f"0x{trip} and 0x{route} have different source addresses, and tripcast claims one; "
            "give --identifier and --route-identifier the same last byte"
        )
    return Identifiers(trip, route)


def _check_identifier(identifier: Identifier, config: Config, speed_filters: Filters) -> None:
    claimable = is_proprietary(identifier.value) and source_of(identifier.value) < NULL_ADDRESS
    if identifier.extended and config.address_claim and not claimable:
        raise InputError(
            f"identifier 0x{identifier} is not a proprietary J1939 PGN with a source address up to 0xFD; "
            "choose one such as 0x18FFA780, or add --no-address-claim if the bus is not J1939"
        )
    if passes(speed_filters, identifier.value, identifier.extended):
        raise InputError(
            f"identifier 0x{identifier} carries the speed, and other ECUs would believe it; choose a free one"
        )


def _j1939_name(config: Config) -> int | None:
    if not config.address_claim:
        return None
    if config.j1939_name is None:
        machine = Path("/etc/machine-id")
        return default_name(zlib.crc32(machine.read_bytes() if machine.exists() else os.urandom(8)))
    if not 0 <= config.j1939_name < 1 << 64:
        raise InputError(f"the J1939 NAME {config.j1939_name:#x} does not fit in 64 bits")
    return config.j1939_name


def _record_dir(config: Config, state_dir: Path | None) -> Path | None:
    if config.record_mb < 0:
        raise InputError(f"--record-mb is {config.record_mb}; it must be 0 or more")
    folder = (config.record_dir or (state_dir and state_dir / "recordings")) if config.record_mb else None
    if config.record_only and not folder:
        raise InputError(
            "--record-only needs room to record: give --state-dir or --record-dir, and --record-mb above 0"
        )
    return folder
