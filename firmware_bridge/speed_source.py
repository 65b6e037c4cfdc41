"""Where speed comes from: the input options, and the decoder that they select."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from firmware_bridge.j1939_speed import J1939Speed
from predictor.errors import InputError


@dataclass(frozen=True)
class InputOptions:
    dbc: Path | None = None
    signal: str | None = None  # [MESSAGE.]SIGNAL
    source: str | None = None  # PGN[:ADDRESS]
    speed_column: str | None = None
    time_column: str | None = None
    speed_unit: str | None = None


class SpeedDecoder(Protocol):
    @property
    def filters(self) -> list[tuple[int, int, bool]]:
        """The frames that can carry speed, as (identifier, mask, extended)."""

    def decode(self, identifier: int, extended: bool, data: bytes | bytearray) -> tuple[float, int] | None:
        """(km/h, sender), with NaN for an invalid reading; None for any other frame."""

    def describe(self, sender: int) -> str: ...


def speed_decoder(options: InputOptions) -> SpeedDecoder:
    if options.dbc is None:
        if options.signal:
            raise InputError("--signal needs the file that defines it: add --dbc FILE")
        return J1939Speed(options.source)
    if options.source:
        raise InputError("--source pins a J1939 sender and does not go with --dbc; give one of them")
    # cantools costs a gateway memory and start-up time, so it is loaded only for a DBC.
    from firmware_bridge.dbc_speed import DbcSpeed

    return DbcSpeed(options.dbc, options.signal, options.speed_unit)
