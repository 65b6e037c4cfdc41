"""The CAN log formats that are text: for each, how to recognise it and the pattern of a frame's line.

A pattern's groups are those of a time (see `shapes.seconds`), `channel`, `id`, `extended`, `data`, and the data's
size as `length` or as the length `code`. The engine is in `text_frames.py`.
"""

import binascii
import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from firmware_bridge.logs import shapes
from firmware_bridge.logs.can.frames import Frame
from firmware_bridge.logs.findings import Unusable

_TIME = r"(?P<minus>-?)(?P<time>\d{1,17})(?:[.,](?P<fraction>\d{1,20}))?"
_DATE = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d) (?P<hour>\d\d):(?P<minute>\d\d):"
_ID = r"(?P<id>[0-9a-f]{1,8})"
_SPACED_BYTES = r"(?P<data>(?: +[0-9a-f]{2})*)"
_PACKED_BYTES = r"(?P<data>(?:[0-9a-f]{2})*)"
_END = r" *\r*$"


def _from_hex(text: bytes) -> bytes:
    return bytes.fromhex(text.decode())


@dataclass(frozen=True)
class TextFormat:
    name: str
    frames: tuple[str, ...]
    harmless: str  # lines that hold no data frame: headers, comments, events, remote and error frames
    scale: float = 1  # seconds for one unit of time
    start_s: float = 0
    period_s: int = 0  # after which the clock starts again from zero
    delta: bool = False  # each time counts from the line before
    id_base: int = 16
    payload: Callable[[bytes], bytes] = _from_hex

    @cached_property
    def patterns(self) -> list[re.Pattern[bytes]]:
        return [re.compile(pattern.replace(" ", "[ \t]").encode(), re.IGNORECASE) for pattern in self.frames]

    @cached_property
    def harmless_pattern(self) -> re.Pattern[bytes]:
        return re.compile(rf"[\s\x22]*(?:$|#|//|;|```|{self.harmless})".encode(), re.IGNORECASE)

    @property
    def hexadecimal(self) -> bool:
        """Each byte of data takes two columns."""
        return self.payload is _from_hex

    def match(self, line: bytes) -> shapes.Match | None:
        for pattern in self.patterns:
            if match := pattern.match(line):
                return match
        return None

    def frame(self, match: shapes.Match) -> Frame | None:
        """None if the data is not as long as the line says."""
        groups = match.groupdict()
        try:
            data, identifier = self.payload(groups["data"]), int(groups["id"], self.id_base)
        except ValueError:
            return None
        length, flag = int(groups["length"]) if "length" in groups else None, groups.get("extended")
        if len(data) < (length or min(int(groups.get("code", b"0"), 16), 8)):
            return None
        extended = len(groups["id"]) > 4 if flag is None else flag.lower() in (b"x", b"true", b"1", b"9")
        return Frame(groups.get("channel", b"").decode(), identifier, extended or identifier > 0x7FF, data[:length])


def recognise(lines: list[bytes]) -> TextFormat | None:
    """From a file's first lines."""
    head = b"\n".join(lines).decode("utf-8-sig", errors="replace")
    for hint, describe in ((r"\(\d", _candump), ("[RTrt][Xx] ", _asc), (r"\A\s*;", _trc), ("ID|[Ii]d", _columns)):
        for text_format in describe(head) if re.search(hint, head.replace("\t", " ")) else ():
            if matches := list(filter(None, map(text_format.match, lines))):
                return _with_delta(text_format, matches) if describe is _candump else text_format
    if ("[" in head or "#" in head) and re.search(
        r"^\s*[^\s(]\S*\s+(\S+\s+){0,3}[0-9A-Fa-f]{3,8}(\s+\[\d+\]|#[0-9A-Fa-f]*\s*$)", head, re.MULTILINE
    ):
        raise Unusable(
            "this is candump's output without timestamps; record with `candump -l can0` or `candump -ta can0`"
        )
    return None


def _candump(head: str) -> list[TextFormat]:
    start = rf" *\((?:{_DATE})?{_TIME}\) +(?P<channel>[!-~]+) +"
    identifier = r"(?P<id>[0-9a-f]{8}|[0-9a-f]{3})"
    log = rf"{start}{identifier}#(?:#[0-9a-f])?{_PACKED_BYTES}(?:_[0-9a-f])?(?: [rt])?{_END}"
    screen = rf"{start}(?:[rt]x \S \S +)?{identifier} +\[(?P<length>\d\d?)\]{_SPACED_BYTES}(?= +['E]|{_END})"
    if not re.search(r"\(\d{4}-", head):
        log, screen = (pattern.replace(f"(?:{_DATE})?", "") for pattern in (log, screen))
    harmless = rf"DROPCOUNT|\({_TIME}\).*(?:#R\d?(?:\s+[rt])?|remote request)\s*$"
    return [TextFormat("candump log", (log,), harmless), TextFormat("candump screen output", (screen,), harmless)]


def _with_delta(text_format: TextFormat, matches: list[shapes.Match]) -> TextFormat:
    """`candump -td` and `-tz` look alike, but only the second keeps rising."""
    if "year" in matches[0].re.groupindex or int(matches[0]["time"]) >= 1000:
        return text_format
    times = [float(match["time"] + b"." + (match["fraction"] or b"0")) for match in matches[1:]]
    rises, falls = (sum(b * sign > a * sign for a, b in pairwise(times)) for sign in (1, -1))
    return replace(text_format, delta=len(times) > 1 and any(times) and 4 * falls >= rises)


def _asc(head: str) -> list[TextFormat]:
    decimal = bool(re.search(r"^base\s+dec", head, re.IGNORECASE | re.MULTILINE))
    digit, byte = (r"\d", r"\d{1,3}") if decimal else ("[0-9a-f]", "[0-9a-f]{2}")
    identifier = rf"(?P<id>{digit}{{1,9}})(?P<extended>x?)"
    data = rf"(?P<data>(?: +{byte}){{0,%d}})(?= |\r*$)"
    classic = rf" *{_TIME} +(?P<channel>\d+) +%s +[rt]x +d +(?P<code>[0-9a-f]{{1,2}}){data % 8}"
    fd = rf" *{_TIME} +CANFD +(?P<channel>\d+) +[rt]x +{identifier}(?: +[a-z_]\w*)? +[01] +[01] +\w+ +(?P<length>\d+)"
    asc = TextFormat(
        "Vector ASC",
        (classic % identifier, fd + data % 64),
        rf"date|base|no\s|internal|begin|end|{_TIME}\s+(?!\d+\s+[0-9a-f]+x?(?:\s*$|\s+[rt]x(?:\s*$|\s+d))|CANFD\s+\d+\s+[rt]x\s+[0-9a-f]+x?\s)\S",
        start_s=_asc_start_s(head),
        delta=bool(re.search(r"timestamps\s+relative", head, re.IGNORECASE)),
        id_base=10 if decimal else 16,
        payload=(lambda text: bytes(map(int, text.split()))) if decimal else _from_hex,
    )
    # With symbolic names in place of identifiers, the number is at the end of the line, in decimal.
    for name, number in re.findall(r"^\s*[\d.]+\s+\d+\s+(\w+)\s+[RT]x\s+d.*ID = (\d+)", head, re.MULTILINE):
        if name.upper().rstrip("X").lstrip("0") not in (f"{int(number):X}".lstrip("0"), number):
            return [replace(asc, frames=(classic % r"\w+" + r".*ID = (?P<id>\d+)(?P<extended>x?)",), id_base=10)]
    return [asc]


def _asc_start_s(head: str) -> float:
    """The trigger block's date, else the file's; 0 if it is in a language that we do not know."""
    date = (
        r"^(?:date|begin triggerblock)\s+\S+\s+(?P<month_name>\S+)\s+(?P<day>\d\d?)\s+(?P<hour>\d\d?):(?P<minute>\d\d):"
        rf"{_TIME}\s+(?:(?P<half>[ap])m\s+)?(?P<year>\d{{4}})"
    )
    for match in list(re.finditer(date.encode(), head.encode(), re.IGNORECASE | re.MULTILINE))[:2][-1:]:
        return max(0.0, float(shapes.seconds(shapes.single(match), match)[0]))
    return 0


def _trc(head: str) -> list[TextFormat]:
    settings = dict(re.findall(r"^;\$(\w+)=(\S+)", head, re.MULTILINE))
    usual = {"1.0": "N,O,I,l,D", "1.1": "N,O,d,I,l,D", "1.2": "N,O,B,d,I,l,D", "1.3": "N,O,B,d,I,R,l,D"}
    columns = settings.get("COLUMNS") or usual.get(settings.get("FILEVERSION", "1.0"), "N,O,T,I,d,l,D")
    known = {"N": r"\d+\)?", "O": _TIME, "T": "(?:DT|FD|FB|FE|BI)", "B": r"(?P<channel>\d+)", "I": _ID, "d": "[rt]x"}
    known |= {"l": r"(?P<length>\d+)", "L": r"(?P<code>\d+)"}
    names = list(dict.fromkeys(columns.split(",")))
    if not {"O", "I"} <= set(names):
        return []
    line = " *" + " +".join(known.get(name, r"\S+") for name in names if name != "D") + _SPACED_BYTES + _END
    days = re.fullmatch(r"\d{1,6}(\.\d*)?", settings.get("STARTTIME", "").replace(",", "."))
    # The days have just enough digits for 10 µs.
    start_s = round((float(days[0]) - shapes.DAYS_FROM_1899_TO_1970) * 86400, 5) if days else 0
    harmless = r".*\s(?:RTR|RR|ST|EC|ER|EV|Warng|Error|FFFFFFFF)\b"
    return [TextFormat("PEAK TRC", (line,), harmless, scale=1e-3, start_s=start_s)]


def _columns(head: str) -> list[TextFormat]:
    """Formats with a row of column names."""
    settings = dict(re.findall(r'^# ([\w .-]+): "?(.*?)"?\r*$', head, re.MULTILINE))
    header = next((line for line in head.lower().splitlines() if re.match(r'"?time.*id', line)), "")
    separator = re.escape(re.sub(r'[\w "]', "", header)[:1] or ",")
    names = list(dict.fromkeys(name.strip(' "') for name in re.split(separator, header)))
    cells = {"extended": r"(?P<extended>true|false|[01])", "bus": r"(?P<channel>\d+)"}
    cells |= dict.fromkeys(("dlc", "len", "length"), r"(?P<length>\d+)")
    if {"timestamp", "arbitration_id", "data"} <= set(names):
        cells |= {"timestamp": _TIME, "arbitration_id": f"0x{_ID}", "remote": "0", "error": "0+"}
        cells["data"] = r"(?P<data>[a-z0-9+/=]*)"
        found = TextFormat("python-can CSV", (), r"timestamp|[^,]*,[^,]*,\d,(?:1|0,1),", payload=binascii.a2b_base64)
    elif {"time stamp", "id", "d1"} <= set(names):
        names = names[: names.index("d1") + 1]
        cells |= {
            "time stamp": _TIME,
            "id": f"(?:0x)?{_ID}",
            "d1": rf"(?P<data>(?:[0-9a-f]{{2}}(?:{separator}|(?=\r*$)))*){separator}*",
        }
        found = TextFormat(
            "SavvyCAN CSV", (), "time stamp", scale=1e-6, payload=lambda text: _from_hex(text.translate(None, b",;"))
        )
    elif {"timestamp", "id", "data"} <= set(names) and settings.get("Time format", "") in tuple("0123456"):
        cells |= {"type": r"(?P<extended>\d)", "id": _ID, "data": _PACKED_BYTES}
        cells["timestamp"], found = _clx000(settings)
    else:
        return []
    # Two columns for one group would make no pattern.
    pieces = list(dict.fromkeys(cells.get(name, f"(?#{index})[^{separator}]*") for index, name in enumerate(names)))
    return [replace(found, frames=('"?' + rf'"?\x20*{separator}\x20*"?'.join(pieces) + '"?' + _END,))]


def _clx000(settings: dict[str, str]) -> tuple[str, TextFormat]:
    """A stamp leaves out as many leading parts as its time format says. The header's start time supplies them."""
    level = int(settings["Time format"])
    date, between, time, milli = (
        re.escape(settings.get(f"{name} separator{end}", ""))
        for name, end in (("Date", ""), ("Time and date", ""), ("Time", ""), ("Time", " ms"))
    )
    parts = [rf"(?P<year>\d{{4}}){date}", rf"(?P<month>\d\d){date}", rf"(?P<day>\d\d){between}"]
    parts += [rf"(?P<hour>\d\d){time}", rf"(?P<minute>\d\d){time}", rf"(?P<time>\d\d){milli}", r"(?P<fraction>\d{3})"]
    stamp = "".join(parts[6 - level :])
    found = re.fullmatch(r"([12]\d{3})(0[1-9]|1[0-2])(\d\d)T(\d\d)(\d\d)(\d\d)", settings.get("Time", ""))
    start = [int(part) for part in found.groups()] if found else [1970, 1, 1, 0, 0, 0]
    given = [*start[: 6 - level], *[1970, 1, 1, 0, 0, 0][6 - level :]]
    month_s = calendar.monthrange(*start[:2])[1] * 86400
    period_s = (1, 60, 3600, 86400, month_s, 365 * 86400, 0)[level]
    # A stamp without a year is read as one of 1970, whose February has 28 days.
    leap_s = 86400 * (level == 5 and calendar.isleap(start[0]) and start[1] > 2)
    return stamp, TextFormat(
        "CLX000", (), "timestamp", start_s=calendar.timegm(tuple(given)) + leap_s, period_s=period_s
    )
