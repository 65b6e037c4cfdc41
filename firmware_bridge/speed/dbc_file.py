"""Finds one signal in a DBC file.

cantools is given only that signal's message. So faults elsewhere in the file do not matter, nor does its size.
"""

import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import cantools
from cantools.database.can import Message, Signal

from firmware_bridge.speed.units import Quantity
from predictor.errors import InputError

_MOST_BYTES = 50_000_000
_MESSAGE = re.compile(r"^[ \t]*BO_\s+(\d{1,10})\s+(\w+)\s*:.*(?:\s*\n[ \t]*SG_\s.*)*", re.MULTILINE)
_SIGNAL = re.compile(r'^[ \t]*SG_\s+(\w+)([^:\n]*):[^"\n]*"([^"\n]*)".*', re.MULTILINE)
_EXTENDED_FLAG, _LARGEST_11_BITS = 1 << 31, 0x7FF
_UNASSIGNED = "VECTOR__INDEPENDENT_SIG_MSG"


class Found(NamedTuple):
    message: Message  # with only the signal and its multiplexers
    signal: Signal
    j1939: bool


def find_signal(path: Path, name: str | None, quantity: Quantity) -> Found:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_BYTES + 1)
    if len(text) > _MOST_BYTES:
        raise InputError(f"{path}: over {_MOST_BYTES // 10**6} MB is too large for a DBC file; check --dbc")
    signals = {
        f"{message[2]}.{signal[1]}": (message, signal)
        for message in _MESSAGE.finditer(text)
        if message[2] != _UNASSIGNED
        for signal in _SIGNAL.finditer(message[0])
    }
    if not signals:
        remedy = "save it as UTF-8" if "\0" in text[:100] else "give --dbc a DBC file"
        raise InputError(f"{path}: it defines no signals; {remedy}")
    named = [full for full in signals if name in (full, full.partition(".")[2])]
    named = named or [
        full for full in signals if (name or "").lower() in (full.lower(), full.lower().partition(".")[2])
    ]
    if len(named) != 1:
        likely = named or _likely({full: signal[3] for full, (_, signal) in signals.items()}, name, quantity)
        if not name:
            cause = f"which signal is the {quantity.name}?"
        else:
            cause = f"several signals are called {name};" if named else f"no signal is called {name};"
        raise InputError(f"{path}: {cause} give {quantity.signal_option} one of: {', '.join(likely[:8])}")
    return _load(path, text, *signals[named[0]])


def _likely(units: dict[str, str], name: str | None, quantity: Quantity) -> list[str]:
    wanted = (name or f"vehicle{quantity.name}").lower().rpartition(".")[2]

    def likeness(full: str) -> float:
        signal = full.lower().partition(".")[2]
        signs = [quantity.unit_in(units[full]), "vehicle" in full.lower(), re.search(quantity.words, signal)]
        return sum(map(bool, signs)) / len(signs) + SequenceMatcher(None, wanted, signal).ratio()

    return sorted(units, key=likeness, reverse=True)


def _load(path: Path, text: str, message: re.Match[str], signal: re.Match[str]) -> Found:
    number = message[1]
    kept = {
        s[1]: s[0] for s in _SIGNAL.finditer(message[0]) if s[1] == signal[1] or (signal[2].strip() and "M" in s[2])
    }
    extras = re.findall(
        rf"^[ \t]*((?:SIG_VALTYPE_|SG_MUL_VAL_)\s+{number}\s+(?:{'|'.join(kept)})\b.*)", text, re.MULTILINE
    )
    # Some tools leave out the flag that marks a 29-bit identifier.
    flagged = str(int(number) | _EXTENDED_FLAG) if int(number) > _LARGEST_11_BITS else number
    opening, *extras = (line.replace(number, flagged, 1) for line in (message[0].partition("\n")[0], *extras))
    lines = ['VERSION ""', opening, *kept.values(), *extras, ""]
    try:
        database = cantools.database.can.Database(strict=False)
        database.add_dbc_string("\n".join(lines))
        (loaded,) = database.messages
        loaded.refresh(strict=True)
    except Exception as error:  # cantools and its parsers raise every kind
        raise InputError(f"{path}: cannot read {message[2]}.{signal[1]} ({error}); correct those lines") from error
    j1939 = re.search(rf'"ProtocolType"\s+"J1939"|"VFrameFormat"\s+(?:"J1939PG"|BO_\s+{number}\s+3\b)', text)
    return Found(loaded, loaded.get_signal_by_name(signal[1]), bool(j1939))
