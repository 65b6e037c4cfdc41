"""`tripcast.dbc`, the one definition of the published messages, and their layouts as cantools reads them from it.

Importing cantools brings python-can, asyncio and OpenSSL with it, which is a third more memory for the daemon. So what
it reads is cached in `layouts.json`, which counts only for the DBC that it was made from. After a change to the DBC,
refresh it with `python -m firmware_bridge.output.dbc`.
"""

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from firmware_bridge.output.layout import Layout, Signal

if TYPE_CHECKING:
    import cantools

TEXT = Path(__file__).with_name("tripcast.dbc").read_text()
CACHE = Path(__file__).with_name("layouts.json")


def layouts(text: str = TEXT) -> dict[str, Layout]:
    """By the message's name."""
    cached = json.loads(CACHE.read_text())
    if cached["dbc_crc32"] != zlib.crc32(text.encode()):
        return {name: Layout(signals) for name, signals in _read_signals(text).items()}
    return {name: Layout([Signal(**signal) for signal in signals]) for name, signals in cached["messages"].items()}


def cache_text() -> str:
    messages = {name: [signal._asdict() for signal in signals] for name, signals in _read_signals(TEXT).items()}
    return json.dumps({"dbc_crc32": zlib.crc32(TEXT.encode()), "messages": messages}, indent=1) + "\n"


def _read_signals(text: str) -> dict[str, list[Signal]]:
    import cantools

    database = cantools.database.can.Database()
    database.add_dbc_string(text)
    return {message.name: [_signal(signal) for signal in message.signals] for message in database.messages}


def _signal(signal: "cantools.database.can.Signal") -> Signal:
    if signal.byte_order != "little_endian" or signal.is_signed or signal.offset or signal.maximum is None:
        raise ValueError(f"{signal.name} must be unsigned and little-endian, with a range and no offset")
    codes = {str(name): code for code, name in (signal.choices or {}).items()}
    return Signal(
        name=signal.name,
        start_bit=signal.start,
        bits=signal.length,
        step=signal.scale,
        lowest=round((signal.minimum or 0) / signal.scale),
        highest=round(signal.maximum / signal.scale),
        not_available=codes.get("not_available"),
    )


if __name__ == "__main__":
    CACHE.write_text(cache_text())
