import random

import pytest

from firmware_bridge.logs import stream
from predictor.errors import InputError
from tests.firmware_bridge.logs.reading import read, rows, speeds_in_order
from tests.support import public, tripcast

NOON = 1_706_702_400  # 2024-01-31 12:00:00 UTC


def table(tmp_path, text, **options):
    (tmp_path / "a").write_bytes(text.encode())
    (samples,), findings = read(tmp_path / "a", **options)
    return rows(samples), findings.skipped


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffTIME_S;SPEED_KMH\r\n1000;12,5\r\n\r\n1001;36\r\n;\r\n",
        "Speed log, start time noon\nsep=|\n\nnote|Speed (km/hr)|Time [s]\nx|12.5|1000\n|36|1001",
        '"t"\t"v [kph]"\r"1000"\t"12,5"\r"1001"\t"36"\r',
        'time_s,speed_kmh\n"1,000",12.5\n"1,001",36.0\n',
        "time_s;speed_kmh\n1.000;12,5\n1.001;36\n",
        "time,speed\nms,km/h\n1000000,12.5\n1001000,36\n",
        "time_s  speed_kmh\n 1000   12.5\n 1001   36\n",
        "time_s,engine_speed_rpm,wheel_speed_kmh,vehicle_speed_kmh\n1000,900,1,12.5\n1001,900,2,36\n",
        "yaw (rad/s),uptime,Battery (V),timestamp,gps_speed_kmh\n0.1,5,24,1000,12.5\n0.2,6,24,1001,36\n",
        "cycSecs,cycMps\n1000,3.4722\n1001,10\n",
        "time_seconds,speed_meters_per_second\n1000,3.4722\n1001,10\n",
        "Zeit [s];Geschwindigkeit [km/h];Windgeschwindigkeit [m/s]\n1000;12,5;1\n1001;36;2\n",
        "Test Time, secs\tTarget Speed, km/h\n1000\t12.5\n1001\t36\n",
        "time,speed_kmh\n0 days 00:16:40,12.5\n0 days 00:16:41,36\n",
        "t,speed_kmh,0-60\n1000,12.5,7\n0-60,t,speed_kmh\n7,1001,36\n",
        "t,speed_kmh\n999.9,12.5\n1000,-3.6\n1000.9,36\n1001,-1\n",
        "time_s,speed_kmh\n1001,36\n1000,12.5\n",
        "time_s,speed_kmh\n999.5,1\n999.9,12.5\n1000,\n1000.5,2\n1001,36\n1000.9,3\n1001.2,4\n",
        "time_s,speed_kmh\n1000 s,12.5 km/h\ntime_s,speed_kmh\n1001 s,-36 km/h\n",
    ],
)
def test_dialect_gives_the_same_samples(tmp_path, text):
    assert table(tmp_path, text) == ([(1000, 12.5), (1001, 36)], [])


@pytest.mark.parametrize(
    ("header", "row", "missing"),
    [
        ("time_s,speed_kmh", "{:.18e},{:.18e}\n", "{:.18e},nan\n"),
        ("time_s,speed_kmh", "{},{},\n", "{},,\n"),
        ("time_s,speed_kmh", '"{}","{}"\r\r\n', '"{}",""\r\r\n'),
        ("time_s;speed_kmh;note", "{};{:.6E};x\n;;\n", "{};#N/A;\n"),
        ("time_s  speed_kmh", "{:14} \t{:9.3f}  \n", "{:14}        NA\n"),
    ],
)
def test_many_rows_with_gaps_read_as_written(tmp_path, header, row, missing):
    rng = random.Random(0)
    written = [(NOON + t, None if t % 3 == 1 else rng.randrange(800) / 8) for t in range(3000)]
    text = header + "\n" + "".join((missing if v is None else row).format(t, v) for t, v in written)
    held = [(t, written[index - 1][1] if v is None else v) for index, (t, v) in enumerate(written)]
    assert table(tmp_path, text) == (held, [])


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-01-31T12:00:0%dZ",
        "2024-01-31 13:00:0%d.000+01:00",
        "2024/1/31 12:00:0%d",
        "31.01.24 12:00:0%d",
        "1/31/2024 12:00:0%d PM",
        "31-01-2024 12:00:0%d",
        "Wed 31 Jan 2024 12:00:0%d",
        "January 31, 2024 12:00:0%d",
        "170670240%d000",
        "20240131T12000%dZ",
        "2024013112000%d",
        "2024013112000%d000",
        "20240131 12:00:0%d",
        "2024-01-31 12:00:0%d WET",
    ],
)
def test_date_gives_utc_seconds(tmp_path, stamp):
    assert table(tmp_path, f"Time;Speed kmh\n{stamp % 0};5\n{stamp % 1};6\n") == ([(NOON, 5), (NOON + 1, 6)], [])


def test_time_of_day_runs_on_through_midnight_with_or_without_a_date_column(tmp_path):
    assert table(tmp_path, "time,speed_kmh\n23:59:59,5\n00:00:00,6\n") == ([(86399, 5), (86400, 6)], [])
    dated = "date,time,speed_kmh\n01/02/2024,23:59:59,5\n02/02/2024,00:00:00,6\n"
    assert table(tmp_path, dated)[0] == [(NOON + 129_599, 5), (NOON + 129_600, 6)]


def test_spreadsheet_days_are_dates(tmp_path):
    assert table(tmp_path, "time,speed_kmh\n45322.5,5\n45322.5000115741,6\n")[0] == [(NOON, 5), (NOON + 1, 6)]


@pytest.mark.parametrize("end", ["5", "50.", "5\0\0\0", "1,2,3\n", "fast\n"])
def test_cut_or_garbled_last_row_invents_no_speed(tmp_path, end):
    samples, skipped = table(tmp_path, "time_s,speed_kmh\n" + "".join(f"{t},50.5\n" for t in range(9)) + f"9,{end}")
    assert {speed for _, speed in samples} == {50.5}
    assert "skipped 1 damaged" in skipped[0]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("time,speed\n1,2\n", {}, "--speed-unit"),
        ("time,speed_kmh\n1,2\n", {"speed_unit": "mph"}, "is in km/h, but --speed-unit says mph"),
        ("time,speed_kmh\n03/04/2024 08:00:00,2\n", {}, "--date-order"),
        ("time,speed_kmh\n2024-04-03 08:00,2\n", {}, "have no seconds"),
        ("time,gps_speed_kmh,can_speed_kmh\n1,2,3\n", {}, "--speed-column"),
        ("time,speed_limit_kmh\n1,2\n", {}, "is 'speed_limit_kmh' the vehicle's speed"),
        ("time,who,speed_kmh\n" + "".join(f"{t},A,5\n{t},B,40\n" for t in range(30)), {}, "each vehicle"),
        ("time,pace\n1,2\n", {}, "no speed column among 'time', 'pace'"),
        ("time,speed_kmh\n1,2\n", {"speed_column": "spead"}, "no column 'spead'"),
        ("time,speed_kmh\n" + "1,2,5\n" * 9, {}, "most rows cannot be read"),
        ("time,speed_kmh\n1,\n2,999\n", {}, "no valid speed"),
        ("time,speed_kmh\n0,1\n1000,1\n2000,1\n3000,1\n", {}, "time_ms"),
        ("t,v\ns,rpm\n1,2\n", {"speed_unit": "km/h"}, "is in rpm"),
        ("t,speed [0.1 km/h]\n1,2\n", {}, "is in 0.1 km/h"),
        ("t,Speed (ft/s)\n1,2\n", {"speed_unit": "m/s"}, "is in ft/s"),
        ("t,speed,unit\n1,2,mph\n", {"speed_unit": "km/h"}, "is in mph"),
        ("t,trip_id,speed_kmh\n" + "".join(f"{t},{t % 2},5\n" for t in range(9)), {}, "several vehicles"),
        ("s [m],speed_kmh\n1,2\n", {}, "no time column"),
        ("t,Speed (GPS)(mph),Speed (OBD)(mph)\n1,2,3\n", {"speed_column": "Speed"}, "which of"),
        ("t,speed_kmh\n1,2\nt,rpm\n2,90\n", {}, "its header changes"),
        ("time,speed_kmh\n", {}, "no rows"),
        ("PK\x03\x04", {}, "export it as CSV"),
    ],
)
def test_ambiguous_or_unusable_table_says_why(tmp_path, text, options, cause):
    with pytest.raises(InputError, match=cause):
        table(tmp_path, text, **options)


def test_many_impossible_speeds_cast_doubt_on_the_unit(tmp_path):
    text = "time_s,speed\n" + "".join(f"{t},{t}\n" for t in range(80))
    assert "35 rows are over 160 km/h" in table(tmp_path, text, speed_unit="m/s")[1][0]
    assert table(tmp_path, text, speed_unit="km/h")[1] == []


def test_rows_that_share_a_second_are_one_vehicle_if_their_speeds_are_close(tmp_path):
    text = "time_s,speed_kmh\n" + "".join(f"{tenth // 10},{tenth / 2}\n" for tenth in range(100))
    assert table(tmp_path, text) == ([(second, 5 * second + 4.5) for second in range(10)], [])


def test_ztbus_as_published_needs_only_the_unit():
    (published,) = public("ztbus/as-published").iterdir()
    (ours,), _ = read(published, speed_unit="m/s")
    (plain,), _ = read(public(f"ztbus/route-83/test/{published.name}.gz"))
    assert rows(ours) == rows(plain)
    assert len(speeds_in_order(ours)) > 1000


def test_durgapur_trains_with_only_the_unit_and_its_spikes_make_no_class(tmp_path):
    shown = tripcast("train", public("durgapur"), "--speed-unit", "m/s", "-o", tmp_path / "model").stdout
    assert "2019-06-28 to 2019-09-23" in shown
    assert "spikes" in shown
    assert all(int(line.split()[1]) >= 5 for line in shown.splitlines() if "stops per km" in line)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(stream, "LONGEST_LINE", 900)


def days_of(tmp_path, dates, row="{} 08:{:02}:{:02},30\n", header="time,speed_kmh\n"):
    """Each date has three minutes of rows. Gives the days that they are read as, counted from the first."""
    text = "".join(row.format(date, *divmod(second, 60)) for date in dates for second in range(180))
    samples, skipped = table(tmp_path, header + text)
    assert skipped == []
    return sorted({(second - samples[0][0]) // 86400 for second, _ in samples})


@pytest.mark.parametrize(
    ("dates", "days"),
    [
        (["01/01/2024", "01/02/2024", "01/03/2024"], [0, 1, 2]),
        (["01/01/2024", "02/01/2024", "03/01/2024"], [0, 1, 2]),
        (["01/01/2024", "01/02/2024", "13/02/2024"], [0, 31, 43]),
        (["03/04/2024", "03/20/2024"], [0, 16]),
    ],
)
def test_order_of_day_and_month_is_settled_by_the_whole_file(tmp_path, small_blocks, dates, days):
    assert days_of(tmp_path, dates) == days
    assert days_of(tmp_path, dates, "{},30,08:{:02}:{:02}\n", "date,speed_kmh,time\n") == days


def test_order_that_the_whole_file_leaves_open_is_asked_for(tmp_path, small_blocks):
    with pytest.raises(InputError, match="--date-order"):
        days_of(tmp_path, ["01/01/2024", "01/05/2024"])


@pytest.mark.parametrize("rows_each", [1, 7, 100])
def test_each_header_holds_for_the_rows_below_it(tmp_path, small_blocks, rows_each):
    parts = [("time_s,speed_kmh,load\n", "{},36,70\n"), ("load,Speed (m/s),t\n", "70,10,{}\n")] * 8
    text = "".join(
        header + "".join(row.format(number * rows_each + t) for t in range(rows_each))
        for number, (header, row) in enumerate(parts)
    )
    assert table(tmp_path, text) == ([(t, 36) for t in range(16 * rows_each)], [])


@pytest.mark.parametrize(
    ("text", "first_s"),
    [
        ("utc,speed_kmh\n235958.00,5\n235959.00,5\n000000.00,5\n000001.00,5\n", 86398),
        ("date,time,speed_kmh\n" + "".join(f"2024-01-31,{t},5\n" for t in (115958, 115959, 120000, 120001)), NOON - 2),
        ("time,speed_kmh\n1058,5\n1059,5\n1060,5\n1061,5\n", 1058),
    ],
)
def test_digits_are_a_time_of_day_only_if_59_is_followed_by_00(tmp_path, text, first_s):
    assert table(tmp_path, text) == ([(first_s + t, 5) for t in range(4)], [])


def fleet(title, order):
    speeds = {"A": 10, "B 2": 40}
    lines = sorted(((t, bus) for t in range(200) for bus in speeds), key=order)
    return f"time_s,{title},speed_kmh\n" + "".join(f"{t},{bus},{speeds[bus] + t % 5}\n" for t, bus in lines)


@pytest.mark.parametrize("title", ["VehicleRef", "Bus No.", "id", "gtfs_vehicle_id"])
@pytest.mark.parametrize("order", [lambda row: row, lambda row: row[::-1], lambda row: -row[0]])
def test_fleet_is_refused_by_its_column_and_split_by_it_on_request(tmp_path, small_blocks, title, order):
    with pytest.raises(InputError, match=f"--vehicle-column '{title}'"):
        table(tmp_path, fleet(title, order))
    recordings, findings = read(tmp_path / "a", vehicle_column=title)
    assert list(map(rows, recordings)) == [[(t, speed + t % 5) for t in range(200)] for speed in (10, 40)]
    assert findings.skipped == []


def test_one_vehicles_name_and_a_number_for_each_row_make_no_fleet(tmp_path):
    text = "id,vehicle_id,bus_stop,time_s,speed_kmh\n" + "".join(f"{t},7,{t // 5},{t},30\n" for t in range(20))
    assert table(tmp_path, text) == ([(t, 30) for t in range(20)], [])
