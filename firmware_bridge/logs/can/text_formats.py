"""The CAN log formats that are text: for each, how to recognise it and the pattern of a frame's line.

A pattern's groups are those of a time (see `shapes.seconds`), `channel`, `id` in hexadecimal or `decimal_id`,
`extended`, `data`, and the data's size as `length` or as the length `code`. The engine is in `text_frames.py`.
"""

import binascii
import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from firmware_bridge.logs import shapes
from firmware_bridge.logs.can.frames import LARGEST_11_BITS, Frame
from firmware_bridge.logs.findings import Unusable

_TIME = r"(?P<minus>-?)(?P<time>\d{1,17})(?:[.,](?P<fraction>\d{1,20}))?"
_DATE = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d) (?P<hour>\d\d):(?P<minute>\d\d):"
_ID = r"(?P<id>[0-9a-f]{1,8})"
_SPACED_BYTES = r"(?P<data>(?: +[0-9a-f]{2})*)"
_PACKED_BYTES = r"(?P<data>(?:[0-9a-f]{2})*)"
_END = r" *\r*$"


def _from_hex(text: bytes) -> bytes:
    return bytes.fromhex(text.decode())


def _from_decimal(text: bytes) -> bytes:
    return bytes(map(int, text.split()))


@dataclass(frozen=True)
class TextFormat:
    name: str
    frames: tuple[str, ...]
    harmless: str  # lines that hold no data frame: headers, comments, events, remote and error frames
    scale: float = 1  # seconds for one unit of time
    start_s: float = 0
    period_s: int = 0  # after which the clock starts again from zero
    delta: bool = False  # each time counts from the line before
    payload: Callable[[bytes], bytes] = _from_hex

    @cached_property
    def patterns(self) -> list[re.Pattern[bytes]]:
        return [re.compile(pattern.replace(" ", "[ \t]").encode(), re.IGNORECASE) for pattern in self.frames]

    @cached_property
    def harmless_pattern(self) -> re.Pattern[bytes]:
        return re.compile(rf"[\s\x22]*(?:$|#|//|;|```|{self.harmless})".encode(), re.IGNORECASE)

    @property
    def id_bases(self) -> set[int]:
        return {16 if "id" in pattern.groupindex else 10 for pattern in self.patterns}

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
        digits, base = (groups["id"], 16) if "id" in groups else (groups["decimal_id"], 10)
        try:
            data, identifier = self.payload(groups["data"]), int(digits, base)
        except ValueError:
            return None
        if length := groups.get("length"):
            stated = int(length)
            data = data[:stated]
        else:
            stated = min(int(groups.get("code") or "0", 16), 8)
        if len(data) < stated:
            return None
        flag = groups.get("extended")
        extended = len(digits) > 4 if flag is None else flag.lower() in (b"x", b"true", b"1", b"9")
        return Frame(groups.get("channel", b"").decode(), identifier, extended or identifier > LARGEST_11_BITS, data)


def recognise(lines: list[bytes]) -> TextFormat | None:
    """From a file's first lines."""
    head = b"\n".join(lines).decode("utf-8-sig", errors="replace")
    # A hint spares compiling the patterns of formats that it cannot be.
    hints = {r"\(\d": _candump, "BUSMASTER": _busmaster, "[RTrt][Xx] ": _asc, r"\A\s*;": _trc, "ID|[Ii]d": _columns}
    for hint, describe in hints.items():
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
    size = r"(?:\[(?P<length>\d\d?)\]|\{(?P<code>[0-9a-f])\})"  # `candump -8` gives the code, in braces
    screen = rf"{start}(?:[rt]x \S \S +)?{identifier} +{size}{_SPACED_BYTES}(?= +['E]|{_END})"
    if not re.search(r"\(\d{4}-", head):
        log, screen = (pattern.replace(f"(?:{_DATE})?", "") for pattern in (log, screen))
    harmless = rf"DROPCOUNT|\({_TIME}\).*(?:#R\d?(?:\s+[rt])?|remote request)\s*$"
    return [TextFormat("candump log", (log,), harmless), TextFormat("candump screen output", (screen,), harmless)]


def _with_delta(text_format: TextFormat, matches: list[shapes.Match]) -> TextFormat:
    """`candump -td` and `-tz` look alike, but only the second keeps rising."""
    if "year" in matches[0].re.groupindex or int(matches[0]["time"]) >= 1000:
        return text_format
    times = [float(match["time"] + b"." + (match["fraction"] or b"0")) for match in matches[1:]]
    rises = sum(later > earlier for earlier, later in pairwise(times))
    falls = sum(later < earlier for earlier, later in pairwise(times))
    return replace(text_format, delta=len(times) > 1 and any(times) and 4 * falls >= rises)


def _asc(head: str) -> list[TextFormat]:
    decimal = bool(re.search(r"^base\s+dec", head, re.IGNORECASE | re.MULTILINE))
    number, byte = (r"(?P<decimal_id>\d{1,9})", r"\d{1,3}") if decimal else (_ID, "[0-9a-f]{2}")
    identifier, name = rf"{number}(?P<extended>x?)", r"(?: +[a-z_]\w*)?"
    start, channel, length = rf" *{_TIME} +", r"(?P<channel>\d+)", r"\w+ +(?P<length>\d+)"
    classic_data, fd_data = (rf"(?P<data>(?: +{byte}){{0,{most}}})(?= |\r*$)" for most in (8, 64))
    opening, closing = identifier, ""
    if _is_symbolic(head):  # names stand in place of identifiers, and the number is at the line's end, in decimal
        opening, closing = r"\w+", r".*ID = (?P<decimal_id>\d+)(?P<extended>x?)"
    frames = (
        rf"{start}{channel} +{opening} +[rt]x +d +(?P<code>[0-9a-f]{{1,2}}){classic_data}{closing}",
        rf"{start}CANFD +{channel} +[rt]x +{identifier}{name} +[01] +[01] +{length}{fd_data}",
        rf"{start}CANFD +{channel} +{opening} +[rt]x +[01] +[01] +d +{length}{fd_data}{closing}",  # of version 8.0
        rf"{start}CANXL +{channel} +[rt]x +[cf][be]ff +\d+ +\d+ +{identifier}{name} +{length}{fd_data}",
    )
    cut_frame = r"\d+\s+[0-9a-f]+x?(?:\s*$|\s+[rt]x(?:\s*$|\s+d))|CANFD\s+\d+\s+[rt]x\s+[0-9a-f]+x?\s"
    asc = TextFormat(
        "Vector ASC",
        frames,
        rf"date|base|no\s|internal|begin|end|{_TIME}\s+(?!{cut_frame})\S",
        start_s=_asc_start_s(head),
        delta=bool(re.search(r"timestamps\s+relative", head, re.IGNORECASE)),
        payload=_from_decimal if decimal else _from_hex,
    )
    return [asc]


def _is_symbolic(head: str) -> bool:
    """A name such as EBC2 looks like a number, so it is compared with the one at the line's end."""
    lines = re.findall(r"^\s*[\d.]+\s+(?:CANFD\s+)?\d+\s+(\w+)\s+[RT]x\s.*ID = (\d{1,10})", head, re.MULTILINE)
    return any(name.upper().rstrip("X").lstrip("0") not in (f"{int(n):X}".lstrip("0"), n) for name, n in lines)


def _asc_start_s(head: str) -> float:
    """The trigger block's date, else the file's; 0 if it is in a language that we do not know."""
    date = (
        r"^(?:date|begin triggerblock)\s+\S+\s+(?P<month_name>\S+)\s+(?P<day>\d\d?)\s+(?P<hour>\d\d?):(?P<minute>\d\d):"
        rf"{_TIME}\s+(?:(?P<half>[ap])m\s+)?(?P<year>\d{{4}})"
    )
    dates = list(re.finditer(date.encode(), head.encode(), re.IGNORECASE | re.MULTILINE))[:2]
    return _start_s(dates[-1] if dates else None)


def _start_s(date: shapes.Match | None) -> float:
    return max(0.0, float(shapes.seconds(shapes.single(date), date)[0])) if date else 0


def _busmaster(head: str) -> list[TextFormat]:
    """Its times are of the day, or count from the start (absolute) or from the line before (relative)."""
    decimal, of_the_day = "***DEC***" in head, "***SYSTEM MODE***" in head
    identifier = r"(?P<decimal_id>\d{1,9})" if decimal else f"0x{_ID}"
    data = r"(?P<data>(?: +\d{1,3})*)" if decimal else _SPACED_BYTES
    stamp = r"(?P<hour>\d{1,3}):(?P<minute>\d\d):(?P<time>\d\d):(?P<fraction>\d{4})"
    line = rf" *{stamp} +[rt]x +(?P<channel>\d+) +{identifier} +(?P<extended>[sx]) +(?P<length>\d+){data}{_END}"
    day = re.search(rb"START DATE AND TIME (?P<day>\d\d?):(?P<month>\d\d?):(?P<year>\d{4})", head.encode())
    busmaster = TextFormat(
        "BUSMASTER",
        (line,),
        rf"\*\*\*|{stamp}\s.*\s[sx]r\s",
        start_s=_start_s(day) if of_the_day else 0,
        period_s=shapes.DAY_S if of_the_day else 0,
        delta="***RELATIVE MODE***" in head,
        payload=_from_decimal if decimal else _from_hex,
    )
    return [busmaster]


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
    elif {"timestampepoch", "id", "databytes"} <= set(names):
        cells |= {"timestampepoch": _TIME, "buschannel": cells["bus"], "id": _ID, "ide": cells["extended"]}
        cells |= {"dlc": r"\d+", "datalength": cells["length"], "databytes": _PACKED_BYTES}
        found = TextFormat("CSS Electronics CSV", (), "timestamp")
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
    leap_s = 86400 if level == 5 and calendar.isleap(start[0]) and start[1] > 2 else 0
    return stamp, TextFormat(
        "CLX000", (), "timestamp", start_s=calendar.timegm(tuple(given)) + leap_s, period_s=period_s
    )
