"""Which interface and channel to use, and whether they are a bench or may be a vehicle."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from predictor.errors import InputError

SLCAN_BITRATES = {
    10_000: "S0",
    20_000: "S1",
    50_000: "S2",
    100_000: "S3",
    125_000: "S4",
    250_000: "S5",
    500_000: "S6",
    1_000_000: "S8",
}
_SLCAN_S7 = (750_000, 800_000)  # on a CANable, and in LAWICEL's protocol
_LOWEST_BITRATE, _HIGHEST_BITRATE = 5_000, 1_000_000
SERIAL_INTERFACES = ("slcan", "serial")
_OWN_INTERFACES = ("socketcan", *SERIAL_INTERFACES)  # python-can drives the others
_SETS_NO_BITRATE = ("socketcan", "socketcand", "serial", "virtual")


@dataclass(frozen=True)
class Wiring:
    interface: str
    channel: str  # a serial port may be followed by its baud rate: /dev/ttyS1@57600
    bitrate: int | None = None
    bitrate_flag: str = field(default="--bitrate", compare=False)  # for messages

    def __post_init__(self) -> None:
        if self.interface not in _OWN_INTERFACES:
            _check_python_can_has(self.interface)
        _, at, baud = self.channel.partition("@")
        if self.interface in SERIAL_INTERFACES and at and not (baud.isdecimal() and int(baud) > 0):
            raise InputError(f"{self.channel}: what follows @ must be the port's baud rate, as in /dev/ttyS1@57600")
        if self.bitrate is not None:
            self._check_bitrate(self.bitrate)
        elif self.interface not in _SETS_NO_BITRATE and not self.is_bench:
            raise InputError(
                f"{self}: a wrong bit rate disturbs a bus, so state it with {self.bitrate_flag} (J1939: 250000)"
            )

    def _check_bitrate(self, bitrate: int) -> None:
        if not _LOWEST_BITRATE <= bitrate <= _HIGHEST_BITRATE:
            raise InputError(
                f"{self}: {self.bitrate_flag} is {bitrate}; "
                f"give the bus's bit/s, from {_LOWEST_BITRATE} to {_HIGHEST_BITRATE} (J1939: 250000)"
            )
        if self.interface == "slcan" and bitrate in _SLCAN_S7:
            raise InputError(
                f"{self}: slcan's code for {bitrate} bit/s means 750000 to some adapters and 800000 to others; "
                "set the adapter up with slcand, and use socketcan"
            )
        if self.interface == "slcan" and bitrate not in SLCAN_BITRATES:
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


def _check_python_can_has(interface: str) -> None:
    from can import VALID_INTERFACES

    if interface not in VALID_INTERFACES:
        (nearest,) = get_close_matches(interface.lower(), sorted(VALID_INTERFACES), 1, 0)
        raise InputError(f"python-can has no interface '{interface}'; did you mean '{nearest}'?")
