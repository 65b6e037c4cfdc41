"""Which interface and channel to use, and whether they are a bench or may be a vehicle."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import can

from predictor.errors import InputError

SLCAN_BITRATES = (10_000, 20_000, 50_000, 100_000, 125_000, 250_000, 500_000, 750_000, 1_000_000)  # S0 to S8
SERIAL_INTERFACES = ("slcan", "serial")
_SETS_NO_BITRATE = ("socketcan", "socketcand", "serial", "virtual")


@dataclass(frozen=True)
class Wiring:
    interface: str
    channel: str  # a serial port may be followed by its baud rate: /dev/ttyS1@57600
    bitrate: int | None = None

    def __post_init__(self) -> None:
        if self.interface not in can.VALID_INTERFACES:
            (nearest,) = get_close_matches(self.interface.lower(), sorted(can.VALID_INTERFACES), 1, 0)
            raise InputError(f"python-can has no interface '{self.interface}'; did you mean '{nearest}'?")
        if self.interface in SERIAL_INTERFACES and not (self.channel.partition("@")[2] or "0").isdecimal():
            raise InputError(f"{self.channel}: what follows @ must be the port's baud rate, as in /dev/ttyS1@57600")
        if self.bitrate is None and self.interface not in _SETS_NO_BITRATE and not self.is_bench:
            raise InputError(f"{self}: a wrong bit rate disturbs a bus, so state it with --bitrate (J1939: 250000)")
        if self.interface == "slcan" and self.bitrate not in (None, *SLCAN_BITRATES):
            raise InputError(f"{self}: the bit rate must be one of {', '.join(map(str, SLCAN_BITRATES))}")

    @property
    def is_bench(self) -> bool:
        """The virtual bus, a vcan or a pty. Anything in doubt counts as real hardware."""
        if self.interface == "socketcan":
            return self.channel.startswith("vcan") and not Path("/sys/class/net", self.channel, "device").exists()
        if self.interface in SERIAL_INTERFACES:
            return Path(self.channel.partition("@")[0]).resolve().parent == Path("/dev/pts")
        return self.interface == "virtual"

    def __str__(self) -> str:
        return f"{self.interface} {self.channel}"
