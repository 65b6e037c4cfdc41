# ruff: noqa: E501
"""Our fast paths beside python-can's readers and can-utils, and under fuzzing."""

import gzip
import math
import os
import random
import shutil
import struct
import subprocess
import time
import zlib
from itertools import pairwise
from pathlib import Path

import can
import pytest

from firmware_bridge.logs import clock, stream
from firmware_bridge.logs.can import blf
from firmware_bridge.speed.j1939_speed import J1939Speed, ccvs_data
from predictor.errors import InputError
from predictor.sampler import Readings, Sampler
from predictor.thresholds import Thresholds
from tests.firmware_bridge.logs.reading import read, rows, speeds_in_order
from tests.support import concatenated, public, refusal, tripcast, write_candump

START_S = 1_700_000_000


@pytest.fixture(autouse=True)
def small_blocks_and_utc(monkeypatch):
    """Short logs then cross many blocks. python-can writes an ASC's date in local time."""
    monkeypatch.setattr(stream, "CHUNK_BYTES", 9000)
    monkeypatch.setattr(stream, "LONGEST_LINE", 4000)
    monkeypatch.setattr(blf, "CHUNK_BYTES", 9000)
    monkeypatch.setattr(clock, "_FEWEST_AT_ONCE", 150)
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()


def traffic(seed, count=3000, fd=False):
    """Synthetic: senders that come and go, invalid speeds, holes, look-alike data, remote and error frames."""
    rng, time_ms, active = random.Random(seed), 0, []
    for number in range(count):
        if number % 150 == 0:
            active = rng.sample([0x18FEF100, 0x0CFEF117, 0x0CFE6CEE, 0x18FEBF0B, 0x19FEF100], rng.randrange(4))
        identifier = rng.choice([*active, 0x0CF00400, 0x18FEF200, 0x6F1])
        data = rng.choice([b"\xff" * 8, b"\xfe\xf1" * 4, bytes(rng.randrange(120) for _ in range(8))])
        frame = can.Message(START_S + time_ms / 1000, identifier, identifier > 0x7FF, data=data, channel=0)
        if number % 97 == 5:
            frame.is_remote_frame, frame.data = True, bytearray()
        elif fd and number % 3 == 0:
            frame.is_fd, frame.data, frame.dlc = True, bytearray(data * 2), 16
        elif identifier == 0x6F1:
            frame.data, frame.dlc = frame.data[: number % 9], number % 9
        yield frame
        time_ms += rng.choices([0, 10, 50, 3500, 200_000], [50, 400, 500, 5, 1])[0]


def written(path, frames, **options):
    with can.Logger(path, **options) as writer:
        for frame in frames:
            writer.on_message_received(frame)
    return path


def sampled(frames):
    """Every frame through the sampler, with none of the log reader's code."""
    decoder, sampler = J1939Speed(), Sampler(Thresholds())
    readings = [
        (round(f.timestamp, 5), *(decoder.decode(f.arbitration_id, f.is_extended_id, f.data) or (math.nan, 0)))
        for f in frames
        if not f.is_remote_frame
    ]
    return rows(concatenated([sampler.feed(Readings.from_rows(readings)), sampler.finish()]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("suffix", "fd"),
    [
        *((s, False) for s in ("log", "asc", "trc", "blf", "csv", "db", "mf4")),
        ("log", True),
        ("asc", True),
        ("blf", True),
    ],
)
def test_samples_equal_python_cans_whatever_the_name_and_gzipped_too(tmp_path, suffix, fd, seed):
    frames = list(traffic(seed, 600 if suffix == "mf4" else 3000, fd))
    path = written(tmp_path / f"a.{suffix}", frames, **({"max_container_size": 5000} if suffix == "blf" else {}))
    with can.LogReader(path, **({"relative_timestamp": False} if suffix == "asc" else {})) as reader:
        expected = sampled(reader)
    packed = tmp_path / "b.dat"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    for each in (path, packed):
        (samples,), findings = read(each)
        assert rows(samples) == expected
        assert findings.skipped == []
    assert len({speed for _, speed in expected}) > 5


@pytest.mark.parametrize("seed", range(6))
def test_stand_ins_speak_wherever_the_best_fails(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 1000)
    rng, frames, time_ms = random.Random(seed), [], 0
    for _ in range(60):
        # After a while with both, CCVS fails and TCO1 goes on for a moment or for long. Then the bus may fall silent.
        both, alone = rng.randrange(40, 200), rng.choice([0, 1, 2, 3, 30])
        for number in range(both + alone):
            identifier = 0x18FEF100 if number < both and number % 3 == 0 else 0x0CFE6CEE
            frames.append(can.Message(START_S + time_ms / 1000, identifier, data=bytes([rng.randrange(100)] * 8)))
            time_ms += rng.choice([100, 200, 250])
        time_ms += rng.choice([0, 5000])
    log = written(tmp_path / "a.log", frames)
    assert rows(read(log)[0][0]) == sampled(frames)


@pytest.mark.skipif(not shutil.which("log2long"), reason="can-utils is not installed")
@pytest.mark.parametrize("converter", [["log2long"], ["log2asc", "can0"], ["log2asc", "-f", "can0"]])
def test_can_utils_conversions_give_the_same_samples(tmp_path, converter):
    log = written(tmp_path / "a.log", traffic(0), channel="can0")
    log.write_text(log.read_text().replace(" R\n", "\n"))
    (tmp_path / "b").write_bytes(subprocess.run(converter, input=log.read_bytes(), capture_output=True).stdout)
    assert rows(read(tmp_path / "b")[0][0]) == rows(read(log)[0][0])


def line_forms(frame, delta_s):
    offset_s, data, identifier = frame.timestamp - START_S, frame.data.hex(" ").upper(), frame.arbitration_id
    x, size, stamp = "x" * frame.is_extended_id, len(frame.data), time.gmtime(frame.timestamp)
    padded, ms = f"{identifier:0{8 if x else 4}X}", round(offset_s % 1 * 1000)
    return {
        "date Tue Nov 14 10:13:20 pm 2023\nbase dec timestamps absolute": f"{offset_s:.6f} 1 {identifier}{x} Rx d {size} {' '.join(map(str, frame.data))}",
        "date Die Nov 14 22:13:20 2023\nbase hex timestamps relative": f"{delta_s / 2:.6f} CAN 1 Status:chip status\n{delta_s / 2:.6f} 1 {identifier:X}{x} Rx d {size} {data}",
        "date Tue Nov 14 22:13:20 2023\nbase hex timestamps absolute": f"{offset_s:.6f} 1 EBC2 Rx d {size} {data}  Length = 0 BitCount = 0 ID = {identifier}{x}",
        ";$FILEVERSION=1.1\n;$STARTTIME=45244.9259259259": f"  1) {offset_s * 1000:11.1f} Rx {padded} {size} {data}",
        ";$FILEVERSION=1.3\n;$STARTTIME=45244.9259259259": f"  1) {offset_s * 1000:11.3f} 1 Rx {padded} - {size} {data}",
        ";$FILEVERSION=2.0\n;$STARTTIME=45244.9259259259\n;$COLUMNS=N,O,T,I,d,l,D": f" 1 {offset_s * 1000:.3f} DT {padded} Rx {size} {data}",
        "Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8": f"{round(frame.timestamp * 1e6)},{identifier:08X},{str(bool(x)).lower()},Rx,0,{size},{data.replace(' ', ',')}{',' * (size > 0)}",
        '# Time: 20231114T221320\n# Time format: 3\n# Time separator: ":"\n# Time separator ms: "."\nTimestamp;Type;ID;Length;Data': f"{time.strftime('%H:%M:%S', stamp)}.{ms:03};{len(x)};{identifier:x};{size};{frame.data.hex()}",
        "***BUSMASTER***\n***START DATE AND TIME 14:11:2023 22:13:20:0***\n***DEC***\n***SYSTEM MODE***": f"{time.strftime('%H:%M:%S', stamp)}:{ms:03}0 Rx 1 {identifier} {x or 's'} {size} {' '.join(f'{b:03}' for b in frame.data)} ",
        "": f" ({time.strftime('%Y-%m-%d %H:%M:%S', stamp)}.{ms:03}000) \x1b[34mcan0\x1b[0m  RX - -  {padded[-8 if x else -3 :]}  [{size}]  {data}",
    }  # fmt: skip


@pytest.mark.parametrize("header", line_forms(next(traffic(0)), 0))
def test_dialects_that_python_can_does_not_write(tmp_path, header):
    frames = [frame for frame in traffic(1) if not frame.is_remote_frame]
    deltas_s = [0] + [round(b.timestamp - a.timestamp, 3) for a, b in pairwise(frames)]
    lines = [header, *(line_forms(*pair)[header] for pair in zip(frames, deltas_s, strict=True)), ""]
    (tmp_path / "a").write_text("\n".join(lines))
    (samples,), findings = read(tmp_path / "a")
    assert rows(samples) == sampled(frames)
    assert findings.skipped == []


def test_frames_before_a_trigger_have_negative_times(tmp_path):
    lines = (f"{t:.6f} 1 18FEF100x Rx d 8 {ccvs_data(20 + t).hex(' ')}\n" for t in (-2, -1.5, 0, 1))
    (tmp_path / "a").write_text("base hex timestamps absolute\n" + "".join(lines))
    assert rows(read(tmp_path / "a")[0][0]) == [(-2, 18), (-1, 18.5), (0, 20), (1, 21)]


def test_absurd_time_difference_does_not_move_the_later_frames(tmp_path):
    lines = (f"{t} 1 18FEF100x Rx d 8 {ccvs_data(v).hex(' ')}\n" for t, v in ((1, 5), (10**16, 5), (1, 6)))
    (tmp_path / "a").write_text("base hex timestamps relative\n" + "".join(lines))
    (samples,), findings = read(tmp_path / "a")
    assert rows(samples) == [(1, 5), (2, 6)]
    assert "skipped 1 damaged" in findings.skipped[0]


def test_doubled_carriage_returns_change_nothing(tmp_path):
    log = written(tmp_path / "a.log", traffic(0))
    (tmp_path / "b").write_bytes(log.read_bytes().replace(b"\n", b"\r\r\n"))
    (samples,), findings = read(tmp_path / "b")
    assert (rows(samples), findings.skipped) == (rows(read(log)[0][0]), [])


@pytest.mark.parametrize("name", [".blf", ".trc", ".mf4", "-clx000.txt", "-log2long.txt", "-screen-t-A-date.txt"])
def test_real_truck_reads_the_same_in_every_format(name):
    assert rows(read(public(f"can/truck/truck{name}"))[0][0]) == rows(read(public("can/truck/truck.log"))[0][0])


def test_real_logs_without_speed_say_what_they_hold():
    assert "only ever holds an error" in refusal("replay", public("can/canedge/speed-always-error.mf4"))
    assert "0x106" in refusal("replay", public("can/savvycan/GVRET_Log.csv"))


def steps(tmp_path, suffix, **options):
    """A log whose only speeds are 20, 40, ... km/h, a few seconds each."""
    frames = (can.Message(START_S + n / 20, 0x18FEF100, data=ccvs_data(20 * (1 + n // 100) + 0.5)) for n in range(600))
    return written(tmp_path / f"whole.{suffix}", frames, **options).read_bytes()


@pytest.mark.parametrize("suffix", ["log", "asc", "trc", "csv", "blf", "log.gz", "uncompressed.blf"])
@pytest.mark.parametrize("padding", [0, 700])
def test_cut_at_any_byte_keeps_the_beginning_and_invents_nothing(tmp_path, suffix, padding):
    options = {"max_container_size": 6000, "compression_level": -(suffix == "blf")} if "blf" in suffix else {}
    data, rng = steps(tmp_path, suffix, **options), random.Random(0)
    for cut in rng.sample(range(len(data) * 2 // 3, len(data)), 60):
        (tmp_path / "cut").write_bytes(data[:cut] + bytes(padding))
        (samples,), findings = read(tmp_path / "cut")
        speeds = speeds_in_order(samples)
        assert speeds == [20.5, 40.5, 60.5, 80.5, 100.5, 120.5][: max(2, len(speeds))]
        assert findings.skipped or not padding or cut > len(data) - 9


def test_corrupt_blf_container_is_skipped_and_the_rest_kept(tmp_path):
    data = bytearray(steps(tmp_path, "blf", max_container_size=2400))
    data[len(data) // 2] ^= 0xFF
    (tmp_path / "a").write_bytes(data)
    (samples,), findings = read(tmp_path / "a")
    assert speeds_in_order(samples) == [20.5, 40.5, 60.5, 80.5, 100.5, 120.5]
    assert "skipped 1 damaged" in findings.skipped[0]


def test_blf_object_of_size_zero_does_not_hang(tmp_path):
    data = steps(tmp_path, "blf", compression_level=0)
    (tmp_path / "a").write_bytes(data.replace(b"LOBJ\x20\0\x01\0\x30", b"LOBJ\x20\0\x01\0\0", 1))
    assert len(speeds_in_order(read(tmp_path / "a")[0][0])) == 6


def test_gzip_members_are_joined_and_a_wrong_checksum_is_refused(tmp_path):
    data = steps(tmp_path, "log")
    (tmp_path / "a").write_bytes(gzip.compress(data[:5000]) + gzip.compress(data[5000:]) + bytes(99))
    (samples,), findings = read(tmp_path / "a")
    assert (len(rows(samples)), findings.skipped) == (30, [])
    (tmp_path / "a").write_bytes(gzip.compress(data).replace(zlib.crc32(data).to_bytes(4, "little"), b"four"))
    with pytest.raises(InputError, match="corrupt"):
        read(tmp_path / "a")


@pytest.mark.parametrize(
    "line",
    [
        "(1700000015.0000",
        "(1700000015.010000) can0 18FEF100#FF80ZZFFFFFFFFFF",
        "(1700000015.010000) can0 18FEF100#FF8003",
        "(1900000015.000000) can0 18FEF100#FF8003FFFFFFFFFF",
        "x" * 50_000 + "FEF1",
    ],
)
def test_damaged_line_in_the_middle_is_counted_and_changes_nothing(tmp_path, line):
    lines = steps(tmp_path, "log").decode().replace(" R\n", "\n").splitlines()
    lines.insert(100 if len(line) < 20 else 301, line.replace("can0", lines[0].split()[1]))
    (tmp_path / "a").write_text("\n".join(lines))
    (samples,), findings = read(tmp_path / "a")
    assert rows(samples) == rows(read(tmp_path / "whole.log")[0][0])
    assert "skipped 1 damaged of 60" in findings.skipped[0]


@pytest.mark.parametrize("suffix", ["log", "asc", "trc", "csv", "blf", "log.gz", "table", "dated", "headers", "dbc"])
def test_fuzzed_file_is_read_or_refused_in_words(tmp_path, suffix):
    awkward, rng, outcomes = Path(__file__).with_name("awkward"), random.Random(suffix), set()
    texts = {
        "table": "time_s;speed_kmh\n" + "".join(f"{t};{t % 50},5\n" for t in range(99)),
        "dated": "Date,Time,Speed (mph)\n" + "".join(f"13/01/2024,8:00:{t:02} AM,{t}\n" for t in range(60)),
        "headers": "".join(f"t,speed_kmh\ns,km/h\n{t},0\n{t + 1},3\n{t + 2},0\n" for t in range(0, 60, 20)),
        "dbc": (awkward / "muxed.dbc").read_text(),
    }
    whole = (
        texts[suffix].encode()
        if suffix in texts
        else steps(tmp_path, suffix, **{"compression_level": 0} if suffix == "blf" else {})[:6000]
    )
    for _ in range(250):
        data = bytearray(whole)
        for _ in range(rng.choice([1, 3, 30])):
            at, other = rng.randrange(rng.choice([min(300, len(data)), len(data)]) + 1), rng.randrange(len(whole))
            insert = rng.choice(
                [b"", rng.randbytes(1), bytes([rng.choice(b'0199\n\0 ,;."-e')]), b"9" * 30, whole[other : other + 40]]
            )
            data[at : at + rng.choice([0, 1, 1, 9])] = insert
        (tmp_path / "fuzzed").write_bytes(data)
        try:
            if suffix == "dbc":
                read((awkward / "muxed.log"), dbc=tmp_path / "fuzzed", signal="Speed")
            else:
                read(tmp_path / "fuzzed")
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert "read" in outcomes


def test_candump_on_standard_input(tmp_path):
    log = write_candump(tmp_path / "a.log", [10, 20, 30])
    assert (
        tripcast("replay", "-", "--csv", "-", input=log.read_text()).stdout
        == tripcast("replay", log, "--csv", "-").stdout
    )


def test_cut_mf4_gets_one_line(tmp_path):
    (tmp_path / "cut").write_bytes(steps(tmp_path, "mf4")[:3000])
    assert "it is damaged" in refusal("replay", tmp_path / "cut")


def test_mf4_without_the_extra_says_how_to_install_it(tmp_path):
    (tmp_path / "a").write_bytes(b"MDF     4.10")
    (tmp_path / "asammdf.py").write_text("raise ModuleNotFoundError")
    done = tripcast("replay", "a", cwd=tmp_path, env=os.environ, status=2)
    assert "pip install '.[mf4]'" in done.stderr


@pytest.mark.parametrize("suffix", ["log", "blf"])
def test_sender_stuck_at_zero_gives_way_in_any_block(tmp_path, suffix):
    frames = []
    for tenth in range(1201):
        speed_kmh, time_s = 30 + tenth // 10 % 7, START_S + tenth / 10
        frames.append(can.Message(time_s, 0x18FEF100, data=ccvs_data(speed_kmh if tenth < 800 else 0)))
        frames.append(can.Message(time_s, 0x0CFE6CEE, data=bytes([0] * 7 + [speed_kmh])))
    expected = [0 if 80 <= t < 84 else 30 + t % 7 for t in range(121)]
    assert read(written(tmp_path / f"a.{suffix}", frames))[0][0].speed_kmh.tolist() == expected


@pytest.mark.parametrize("form", ["log", "blf", "decimal"])
def test_message_to_another_destination_is_found_in_any_block(tmp_path, form):
    frames = [
        can.Message(START_S + n / 100, 0x0CF00400 if n % 100 != 50 else 0x14EF2127, data=ccvs_data(n // 100))
        for n in range(2000)
    ]
    if form == "decimal":
        header = next(iter(line_forms(frames[0], 0)))
        (log := tmp_path / "a").write_text("\n".join([header, *(line_forms(f, 0)[header] for f in frames), ""]))
    else:
        log = written(tmp_path / f"a.{form}", frames)
    (samples,), _ = read(log, dbc=Path(__file__).with_name("reported") / "pdu1-placeholder.dbc", signal="Speed")
    assert speeds_in_order(samples) == list(range(19))


def test_blf_fd_object_that_states_more_than_it_holds_does_not_read_the_next(tmp_path):
    def fd_64(second, room):
        body = struct.pack("<BBBBLLLLLLLHBBL", 1, 15, 64, 0, 0x123, 0, 0x1000, 0, 0, 0, 0, 0, 0, 0, 0) + b"\x14" * room
        return struct.pack("<4sHHLLLHHQ", b"LOBJ", 32, 1, 32 + len(body), 101, 2, 0, 0, second * 10**9) + body

    objects = b"".join(fd_64(second, 48 if second % 2 else 64) for second in range(5))
    container = struct.pack("<4sHHLLH6xL4x", b"LOBJ", 16, 1, 32 + len(objects), 10, 0, len(objects)) + objects
    (tmp_path / "a").write_bytes(b"LOGG\x90".ljust(144, b"\0") + container)
    (tmp_path / "a.dbc").write_text('BO_ 291 Motion: 64 X\n SG_ Speed : 384|8@1+ (1,0) [0|250] "km/h" X\n')
    (samples,), _ = read(tmp_path / "a", dbc=tmp_path / "a.dbc", signal="Speed")
    assert samples.speed_kmh.tolist() == [20] * 5
