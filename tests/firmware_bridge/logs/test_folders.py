import errno
import math
from pathlib import Path

import pytest

from predictor.errors import InputError
from tests.driving import MAPLESS
from tests.firmware_bridge.logs.reading import read, rows
from tests.support import refusal, tripcast, write_candump, write_table


def spans(folder):
    return sorted((rows(samples)[0][0], rows(samples)[-1][0]) for samples in read(folder)[0])


def test_split_files_join_by_time_whatever_their_names(tmp_path):
    for name, first_s in (("z", 100), ("a", 110), ("m", 122), ("late", 135)):
        write_candump(tmp_path / name, [30] * 10, first_s)
    assert spans(tmp_path) == [(100, 131), (135, 144)]


def test_files_of_another_folder_or_format_do_not_join(tmp_path):
    (tmp_path / "other").mkdir()
    write_candump(tmp_path / "a", [30] * 10, 100)
    write_candump(tmp_path / "other/b", [30] * 10, 110)
    write_table(tmp_path / "c", [30] * 10, 110)
    assert len(spans(tmp_path)) == 3


@pytest.mark.parametrize("starts_s", [(100, 110, 111), (100, 101, 111)])
def test_where_several_files_could_join_none_does(tmp_path, starts_s):
    for first_s in starts_s:
        write_candump(tmp_path / str(first_s), [30] * 10, first_s)
    assert len(spans(tmp_path)) == 3


def test_stray_files_give_one_warning_but_a_named_one_is_an_error(tmp_path, caplog):
    log = write_candump(tmp_path / "a.log", [30] * 10)
    for name, content in {
        "notes.txt": b"depot run",
        "photo.jpg": b"\xff\xd8\0\x01",
        "empty": b"",
        ".hidden": b"x",
    }.items():
        (tmp_path / name).write_bytes(content)
    recordings, findings = read(tmp_path, log)
    assert (len(recordings), len(findings.skipped), len(caplog.records)) == (1, 3, 1)
    with pytest.raises(InputError, match=r"notes\.txt: it is neither"):
        read(log, tmp_path / "notes.txt")


def test_one_files_dates_settle_the_order_for_the_others(tmp_path):
    for name, day in (("a", "01/02/2024"), ("b", "01/31/2024")):
        (tmp_path / name).write_text(f"time,speed_kmh\n{day} 00:00:00,5\n")
    (first_s, _), (second_s, _) = spans(tmp_path)
    assert second_s - first_s == 29 * 86400


def two_channels(tmp_path, other_kmh):
    ours, theirs = (write_candump(tmp_path / "a", speeds).read_text().splitlines() for speeds in ([30] * 9, other_kmh))
    (tmp_path / "a").write_text(
        "".join(f"{b.replace('can0', 'can1')}\n{a}\n" for a, b in zip(ours, theirs, strict=True))
    )
    return tmp_path / "a"


def test_channels_are_never_mixed(tmp_path):
    (samples,), findings = read(two_channels(tmp_path, [31] * 9))
    assert {speed for _, speed in rows(samples)} == {30}
    assert list(findings.sources) == ["CCVS (PGN 65265) from address 0x00 on channel can0"]


def test_channels_that_disagree_must_be_chosen_between(tmp_path):
    log = two_channels(tmp_path, [90] * 9)
    with pytest.raises(InputError, match="differs between channels can0 and can1"):
        read(log)
    assert {speed for _, speed in rows(read(log, log_channel="can1")[0][0])} == {90}


def test_linked_folder_is_read_once_even_if_it_links_back(tmp_path):
    for name, first_s in (("logs", 100), ("elsewhere", 200)):
        (tmp_path / name).mkdir()
        write_table(tmp_path / name / "a", [30] * 10, first_s)
    (tmp_path / "logs/more").symlink_to("../elsewhere")
    (tmp_path / "elsewhere/back").symlink_to("../logs")
    assert spans(tmp_path / "logs") == [(100, 109), (200, 209)]


def test_broken_link_is_refused_by_name(tmp_path):
    write_table(tmp_path / "a", [30] * 10)
    (tmp_path / "depot").symlink_to("unmounted")
    with pytest.raises(InputError, match="depot: this link to unmounted leads nowhere"):
        read(tmp_path)


def test_subfolder_that_cannot_be_read_is_refused_by_name(tmp_path, monkeypatch):
    def listed_as_by_a_user(folder, iterdir=Path.iterdir):  # root may read anything
        if folder.name == "private":
            raise PermissionError(errno.EACCES, "Permission denied", str(folder))
        return iterdir(folder)

    write_table(tmp_path / "a", [30] * 10)
    (tmp_path / "private").mkdir()
    monkeypatch.setattr(Path, "iterdir", listed_as_by_a_user)
    assert "private: Permission denied" in refusal("replay", tmp_path)


def test_standard_input_counts_beside_other_logs(tmp_path, synthetic_logs):
    one, other = sorted(synthetic_logs.iterdir())[:2]
    scored = tripcast("evaluate", "-", other, "--model", MAPLESS, input=one.read_text()).stdout
    assert "in 2 shifts" in scored


def test_folder_without_speed_says_why_of_a_log_and_not_of_a_stray_file(tmp_path):
    (tmp_path / "a").write_text("depot run")
    write_candump(tmp_path / "b", [math.nan] * 10)
    with pytest.raises(InputError, match="b: no valid speed"):
        read(tmp_path)
