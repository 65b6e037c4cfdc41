"""The daemon's settings: one TOML file, with flags overriding it."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from firmware_bridge.links.identifier import Identifier
from firmware_bridge.model_store import EXAMPLE
from predictor.errors import InputError
from predictor.estimator import DEFAULT_METHOD, Method

_MOST_BYTES = 1 << 20


def hexadecimal(text: str) -> int:
    return int(text, 16)


def _key(parse: Any, meaning: str, default: Any = None) -> Any:
    return field(default=default, metadata={"parse": parse, "meaning": meaning})


@dataclass(frozen=True)
class Config:
    model: str | None = _key(str, "a model file, or `example` on a bench")
    method: Method = _key(Method, "fused (the default) or paper", DEFAULT_METHOD)
    record_only: bool = _key(bool, "record speed for training; needs no model and sends nothing", False)
    listen_only: bool = _key(bool, "predict and record, but send nothing", False)
    interface: str | None = _key(str, "socketcan, slcan, serial, or another python-can interface")
    channel: str | None = _key(str, "as in can0 or /dev/ttyACM0; a serial port may end in @BAUD")
    bitrate: int | None = _key(int, "the bus's bit/s, as in 250000, for an adapter; SocketCAN's is set with `ip link`")
    output_interface: str | None = _key(str, "where to publish, if not where speed is read")
    output_channel: str | None = _key(str, "the output's channel")
    output_bitrate: int | None = _key(int, "the output's bit/s")
    identifier: Identifier | None = _key(Identifier.parse, "the trip frame's; up to 0x7FF it is 11-bit")
    route_identifier: Identifier | None = _key(Identifier.parse, "the route frame's; a vehicle gets none without it")
    address_claim: bool = _key(bool, "claim a 29-bit identifier's J1939 address (the default)", True)
    j1939_name: int | None = _key(hexadecimal, "the 64-bit NAME for the claim (default: from this machine's id)")
    state_dir: Path | None = _key(Path, "a folder that keeps the trip across restarts (default: systemd's, or none)")
    record_dir: Path | None = _key(Path, "a folder for recordings (default: `recordings` in the state folder)")
    record_mb: int = _key(int, "the MB beyond which the oldest recordings go; 0 records nothing (default: 256)", 256)
    source: str | None = _key(str, "use only this J1939 sender: PGN[:ADDRESS], as in CCVS:0x0B")
    dbc: Path | None = _key(Path, "a DBC file that defines the speed, if it is not J1939's")
    signal: str | None = _key(str, "the speed signal in that file: [MESSAGE.]SIGNAL")
    speed_unit: str | None = _key(str, "km/h, m/s or mph, if that file states none")
    check: bool = _key(bool, "validate the configuration and the model, and exit", False)


KEYS = {key.name: key.metadata for key in fields(Config)}


def load_config(path: Path | None, flags: Mapping[str, Any]) -> Config:
    """Flags that are None were not given."""
    values = _read(path) if path else {}
    return Config(**values | {name: flags[name] for name in KEYS if flags.get(name) is not None})


def _read(path: Path) -> dict[str, Any]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_BYTES)
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    try:
        return dict(_setting(key, value, path.parent) for key, value in tomllib.loads(text).items())
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: not valid TOML: {error}; write each setting as key = "text" or key = 123') from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _setting(key: str, value: object, folder: Path) -> tuple[str, Any]:
    name = key.lower().replace("-", "_")
    if isinstance(value, dict):
        raise InputError(f"there are no sections; remove the line [{key}]")
    if name not in KEYS:
        raise InputError(f"unknown key '{key}'; did you mean '{get_close_matches(name, KEYS, 1, 0)[0]}'?")
    parse = KEYS[name]["parse"]
    if parse is bool:
        if not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, without quotes")
        return name, value
    try:
        if type(value) not in (str, int) or value == "":
            raise ValueError
        # TOML has already turned 0x18FFA780 into a number.
        takes_hexadecimal = parse in (hexadecimal, Identifier.parse)
        text = f"{value:#x}" if isinstance(value, int) and takes_hexadecimal else str(value).strip()
        if parse is Path or (name == "model" and text != EXAMPLE):
            text = str(folder / text)
        return name, parse(text)
    except ValueError as error:
        raise InputError(f"{key} = {value!r} is not valid; it takes: {KEYS[name]['meaning']}") from error
