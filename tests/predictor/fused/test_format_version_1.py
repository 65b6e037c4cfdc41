"""Released models were trained with these numbers and this layout. To change one takes a new format version."""

from predictor.fused import constants
from predictor.fused.blocks import Layout


def test_constants_are_those_of_version_1():
    assert {name: value for name, value in vars(constants).items() if name.isupper()} == {
        "WEIGHT_STEPS": 1000,
        "USUAL_STEPS": 20,
        "PROFILE_CELL_M": 50,
        "PROFILE_CELLS": 40,
        "SAME_LENGTH": 0.05,
        "STYLE": ("mean_acceleration", "mean_deceleration", "stops_per_km"),
        "MEMORY": 0.7,
        "MAX_TRIP_DEVIATION": 3,
        "MAX_TRIP_WEIGHT": 1.5,
        "MAX_LAST_TRIP_WEIGHT": 1,
        "SHIFT_PRIOR_TRIPS": 0.5,
        "PATTERN_PRIOR_TRIPS": 0.3,
        "MAX_LOG_LAYOVER": 1.3,
        "SHIFT_STAGES": 6,
        "SETTLING_M": 1000,
        "MAX_DEVIATION_SO_FAR": 5,
        "MAX_POSITION": 4,
        "MIN_BELIEF": 0.01,
        "PATTERN_SCALE": 2,
        "LAYOVER_SCALE": 2,
        "STAGE_SCALE": 2,
        "SWITCH_COST_S": 6,
    }


def test_layout_for_three_classes_and_patterns_is_that_of_version_1(mapless_model):
    layout = Layout(mapless_model.forecast.norms, 3)
    assert {block.name: rows.start for block, rows in layout.rows.items()} == {
        "DEVIATION_SO_FAR": 0,
        "PATTERN": 2,
        "LAYOVER_BY_PATTERN": 5,
        "SAME_PATTERN_DEVIATION": 8,
        "POSITION": 10,
        "BELIEF": 15,
        "SHIFT_DEVIATION": 18,
        "LAST_DEVIATION": 23,
        "SHIFT_STAGE": 25,
        "LAYOVER": 31,
        "FIRST_TRIP": 32,
    }
    assert layout.width == 33
