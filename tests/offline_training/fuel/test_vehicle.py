import pytest

from offline_training.fuel.vehicle import load_vehicle
from predictor.errors import InputError
from tests.offline_training.fuel.buses import bus

TEXT = bus("plug-in").path.read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("usable_kwh", "useable_kwh", r"\[storage\]: unknown key 'useable_kwh'; did you mean 'usable_kwh'"),
        ("[storage]", "[storge]", "did you mean 'storage'"),
        ("start_fuel_g = 3", "", "start_fuel_g is missing"),
        ("[engine]", "", "'power_kw' is not a section"),
        ("13356", "9000", "fuel_g_per_h falls from 10242 to 9000 between 45 and 60 kW"),
        ("30, 45", "45, 30", "rising order"),
        ("30, 45", "45", "power_kw has 8 values and fuel_g_per_h 9"),
        ("7212", "8.6", "give fuel_g_per_h in g/h"),
        ("= 15.0", '= "15"', "without quotes"),
        ("= 15.0", "= 15,0", "not valid TOML"),
        ("= 15.0", "= 15000", "usable_kwh has 15000"),
        ("= 15.0", "= nan", "usable_kwh has nan"),
        ("= 0.85", "= 85", "drive_efficiency has 85"),
        ("= [1]", "= []", "after_runs is empty"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, old, new, message):
    (tmp_path / "bus.toml").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=rf"bus\.toml: .*{message}"):
        load_vehicle(tmp_path / "bus.toml")


def test_file_from_notepad_reads_the_same(tmp_path):
    (tmp_path / "bus.toml").write_text(TEXT, "utf-8-sig", newline="\r\n")
    assert load_vehicle(tmp_path / "bus.toml").charging == bus("plug-in").charging
