"""Where speed comes from: the input options, and the decoder that they select."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from firmware_bridge.links.filters import Filters
from firmware_bridge.speed.j1939_speed import J1939Speed
from firmware_bridge.speed.units import POWER, SPEED
from predictor.errors import InputError


@dataclass(frozen=True)
class InputOptions:
    dbc: str | Path | None = None
    signal: str | None = None  # [MESSAGE.]SIGNAL
    source: str | None = None  # PGN[:ADDRESS]
    speed_column: str | None = None
    time_column: str | None = None
    speed_unit: str | None = None  # km/h, m/s or mph
    date_order: str | None = None  # day-first or month-first
    log_channel: str | None = None
    vehicle_column: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "speed_unit", SPEED.given_unit(self.speed_unit))
        if self.date_order not in (None, "day-first", "month-first"):
            raise InputError(f"unknown date order '{self.date_order}'; give day-first or month-first")


@dataclass(frozen=True)
class PowerOptions:
    column: str | None = None
    unit: str | None = None  # W or kW
    signal: str | None = None  # [MESSAGE.]SIGNAL, in the DBC file of the input options

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", POWER.given_unit(self.unit))


class SpeedDecoder(Protocol):
    """Its `str` says what it looks for."""

    frame_bytes: int  # a shorter frame is cut

    @property
    def filters(self) -> Filters:
        """The frames that can carry speed."""

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        """(km/h, packed sender), with NaN for an invalid reading; None for any other frame."""

    def describe(self, sender: int) -> str: ...


def speed_decoder(options: InputOptions) -> SpeedDecoder:
    if options.dbc is None:
        if options.signal:
            raise InputError("--signal needs the file that defines it: add --dbc FILE")
        return J1939Speed(options.source)
    if options.source:
        raise InputError("--source pins a J1939 sender and does not go with --dbc; give one of them")
    # cantools costs a gateway memory and start-up time, so it is loaded only for a DBC.
    from firmware_bridge.speed.dbc_speed import DbcSpeed

    return DbcSpeed(Path(options.dbc), options.signal, options.speed_unit)


def power_decoder(options: InputOptions, power: PowerOptions) -> SpeedDecoder | None:
    """It decodes kW in the place of km/h."""
    if not power.signal:
        return None
    if options.dbc is None:
        raise InputError("--power-signal needs the file that defines it: add --dbc FILE")
    from firmware_bridge.speed.dbc_speed import DbcSpeed

    return DbcSpeed(Path(options.dbc), power.signal, power.unit, POWER)
