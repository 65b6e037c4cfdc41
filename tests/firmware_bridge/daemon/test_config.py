import re
import shutil
import subprocess

import pytest

from firmware_bridge.daemon.config import KEYS, load_config
from firmware_bridge.daemon.plan import make_plan
from firmware_bridge.links.identifier import Identifier
from predictor.errors import InputError
from tests.support import ROOT, refusal, tripcast

BENCH = {"model": "example", "interface": "socketcan", "channel": "vcan0"}


def test_flags_override_the_file_and_paths_are_relative_to_it(tmp_path):
    path = tmp_path / "a.toml"
    path.write_bytes(
        b'\xef\xbb\xbfmodel = "m"\r\nchannel = "can0"\r\nlisten-only = true\r\nidentifier = 0x5A0\r\n'
        b"route_identifier = 0x5A1"
    )
    config = load_config(path, {"channel": "can1", "listen_only": False, "model": None})
    assert (config.channel, config.listen_only) == ("can1", False)
    assert (config.model, config.identifier) == (str(tmp_path / "m"), Identifier(0x5A0))
    assert config.route_identifier == Identifier(0x5A1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('chanel = "can0"', "did you mean 'channel'"),
        ('listen_only = "false"', "true or false"),
        ("bitrate = 250.5", "bitrate = 250.5 is not valid"),
        ("channel = can0", "not valid TOML"),
        ("[bus]", "no sections"),
        ('method = "best"', "fused"),
    ],
)
def test_bad_file_gets_one_line(tmp_path, line, cause):
    (tmp_path / "a.toml").write_text(line)
    with pytest.raises(InputError, match=f"^[^\n]*a.toml: [^\n]*{cause}[^\n]*$"):
        load_config(tmp_path / "a.toml", {})


def test_bad_file_ends_the_command_with_status_2(tmp_path):
    (tmp_path / "a.toml").write_text("[bus]")
    assert "no sections" in refusal("run", "--config", tmp_path / "a.toml", "--check")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"model": None}, "--model"),
        ({"model": "absent.msgpack"}, "cannot read the model"),
        ({"channel": "can0"}, "--identifier"),
        ({"output_channel": "can1"}, "--identifier"),
        ({"interface": "slcan", "channel": "/dev/ttyACM0", "listen_only": True}, "--bitrate"),
        ({"output_interface": "slcan", "output_channel": "/dev/ttyACM0"}, "--output-bitrate"),
        ({"interface": "soketcan"}, "did you mean 'socketcan'"),
        ({"identifier": Identifier(0x0C000003)}, "not a proprietary"),
        ({"identifier": Identifier(0x18FEF180), "address_claim": False}, "carries the speed"),
        ({"route_identifier": Identifier(0x0C000080)}, "not a proprietary"),
        ({"route_identifier": Identifier(0x18FEF180), "address_claim": False}, "carries the speed"),
        ({"route_identifier": Identifier(0x0CFFA780)}, "the same message"),
        ({"route_identifier": Identifier(0x18FFA881)}, "the same last byte"),
        ({"channel": "can0", "route_identifier": Identifier(0x18FFA880)}, "--identifier"),
        ({"interface": "pcan", "channel": "PCAN_USBBUS1", "bitrate": 0, "listen_only": True}, "--bitrate is 0"),
        ({"output_interface": "slcan", "output_channel": "/dev/ttyACM0", "output_bitrate": 250}, "--output-bitrate is"),
        ({"interface": "slcan", "channel": "/dev/ttyACM0", "bitrate": 750_000}, "800000 to others"),
        ({"interface": "serial", "channel": "/dev/ttyS1@0"}, "baud rate"),
        ({"record_only": True}, "--state-dir"),
    ],
)
def test_unsafe_or_incomplete_settings_say_what_to_set(flags, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(load_config(None, BENCH | flags))


def test_example_configuration_is_valid_and_sends_nothing(tmp_path):
    shown = tripcast(
        "run", "--config", ROOT / "deploy/tripcast.toml", "--state-dir", tmp_path / "new", "--check"
    ).stdout
    assert "sending nothing" in shown
    assert not (tmp_path / "new").exists()


def test_manual_lists_every_key():
    assert set(re.findall(r"^\| `(\w+)`", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)) == set(KEYS)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_unit_has_an_exposure_of_at_most_1_5():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=15", ROOT / "deploy/tripcast.service"]
    assert subprocess.run(command, capture_output=True).returncode == 0
