"""The vehicle file: an engine, a storage, and optionally a body and a charger."""

import tomllib
from collections.abc import Collection
from dataclasses import MISSING, dataclass, field, fields
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

from predictor.errors import InputError

MOST_TABLE_ROWS = 32
MOST_POWER_KW = 2000  # several times what any bus takes
_MOST_BYTES = 1 << 16
# Engines and fuel cells lie well within these. Beyond them, a table is in other units.
_LEAST_G_PER_KWH, _MOST_G_PER_KWH = 30, 1000


def _number(least: float, most: float, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"range": (least, most), "list": False})


def _numbers(least: float, most: float, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"range": (least, most), "list": True})


@dataclass(frozen=True)
class Engine:
    power_kw: tuple[float, ...] = _numbers(0, MOST_POWER_KW)
    fuel_g_per_h: tuple[float, ...] = _numbers(0, 1_000_000)
    start_fuel_g: float = _number(0, 1000)
    fuel_g_per_l: float = _number(1, 2000, default=835)  # diesel

    def __post_init__(self) -> None:
        rows = len(self.power_kw)
        if rows != len(self.fuel_g_per_h):
            raise InputError(f"power_kw has {rows} values and fuel_g_per_h {len(self.fuel_g_per_h)}; give one for each")
        if not 1 <= rows <= MOST_TABLE_ROWS or not max(self.power_kw):
            raise InputError(f"power_kw needs 1 to {MOST_TABLE_ROWS} values, and one above 0")
        table = list(zip(self.power_kw, self.fuel_g_per_h, strict=True))
        for (low_kw, low_fuel), (high_kw, high_fuel) in pairwise(table):
            if high_kw <= low_kw:
                raise InputError(f"power_kw has {high_kw:g} after {low_kw:g}; list the powers in rising order")
            if high_fuel < low_fuel:
                raise InputError(
                    f"fuel_g_per_h falls from {low_fuel:g} to {high_fuel:g} between {low_kw:g} and {high_kw:g} kW; "
                    "give the fuel flow in g/h, which rises with power, and not g/kWh"
                )
        best_g_per_kwh = min(fuel / power for power, fuel in table if power)
        if not _LEAST_G_PER_KWH <= best_g_per_kwh <= _MOST_G_PER_KWH:
            raise InputError(f"at its best this engine burns {best_g_per_kwh:.3g} g/kWh; give fuel_g_per_h in g/h")


@dataclass(frozen=True)
class Storage:
    usable_kwh: float = _number(0.05, 200)
    loss_at_100_kw: float = _number(0, 50)
    max_power_kw: float = _number(1, MOST_POWER_KW)


@dataclass(frozen=True)
class Body:
    mass_kg: float = _number(500, 100_000)
    drag_area_m2: float = _number(0, 20)
    rolling_resistance: float = _number(0, 0.1)
    drive_efficiency: float = _number(0.1, 1)
    recovery_efficiency: float = _number(0, 1)
    auxiliaries_kw: float = _number(0, 200)


@dataclass(frozen=True)
class Charging:
    power_kw: float = _number(1, MOST_POWER_KW)
    after_runs: tuple[float, ...] = _numbers(1, 99, default=())  # none stands for all


@dataclass(frozen=True)
class Vehicle:
    path: Path
    engine: Engine
    storage: Storage
    body: Body | None = None
    charging: Charging | None = None


_SECTIONS = {"engine": Engine, "storage": Storage, "body": Body, "charging": Charging}


def load_vehicle(path: Path) -> Vehicle:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_BYTES + 1)
    try:
        if "\0" in text or len(text) > _MOST_BYTES:
            raise InputError(f"a vehicle file is UTF-8 text of at most {_MOST_BYTES >> 10} KiB; save it as that")
        return Vehicle(path, **_sections(tomllib.loads(text)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}; write key = 1.5 or key = [1, 2]") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _sections(document: dict[str, Any]) -> dict[str, Any]:
    sections = {}
    for name, values in document.items():
        if not isinstance(values, dict):
            raise InputError(f"'{name}' is not a section; put each key below a line such as [engine]")
        _check_name("section", name, _SECTIONS)
        try:
            sections[name] = _section(_SECTIONS[name], values)
        except InputError as error:
            raise InputError(f"[{name}]: {error}") from error
    for name in ("engine", "storage"):
        if name not in sections:
            raise InputError(f"the section [{name}] is missing; add it")
    return sections


def _section(kind: type, values: dict[str, Any]) -> Any:
    keys = {key.name: key for key in fields(kind)}
    for name in values:
        _check_name("key", name, keys)
    for name, key in keys.items():
        if name not in values and key.default is MISSING:
            raise InputError(f"{name} is missing; add it")
    return kind(**{name: _value(name, value, keys[name].metadata) for name, value in values.items()})


def _check_name(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"unknown {what} {name!r}; did you mean '{get_close_matches(name.lower(), known, 1, 0)[0]}'?")


def _value(name: str, value: Any, expected: Any) -> float | tuple[float, ...]:
    least, most = expected["range"]
    numbers = value if expected["list"] and isinstance(value, list) else [value]
    if not numbers:
        raise InputError(f"{name} is empty; give its values")
    for number in numbers:
        if type(number) not in (int, float) or not least <= number <= most:
            raise InputError(f"{name} has {number!r}; give a number from {least:g} to {most:,}, without quotes")
    return tuple(map(float, numbers)) if expected["list"] else float(value)
