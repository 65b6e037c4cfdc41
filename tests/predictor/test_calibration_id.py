from dataclasses import replace

import pytest

from predictor.calibration_id import id_of_classes, same_id_other_classes


def test_only_the_classes_enter_the_id(example_model):
    model = example_model
    refitted = replace(model, transition=model.transition.T, route_map=None, charge_plan=None)
    assert id_of_classes(refitted) == id_of_classes(model)
    assert not same_id_other_classes(model, refitted)


@pytest.mark.parametrize(
    ("part", "field", "change"),
    [
        ("trips", "centroids", lambda centroids: centroids * 1.01),
        ("trips", "features", lambda names: names[::-1]),
        ("trips", "maximum", lambda maximum: maximum + 1),
        ("snippets", "minimum", lambda minimum: minimum - 1),
        ("thresholds", "idle_speed_kmh", lambda _: 4),
        ("thresholds", "cruising_mps2", lambda _: 0.3),
    ],
)
def test_each_part_of_the_definition_makes_other_classes(example_model, part, field, change):
    before = getattr(example_model, part)
    changed = replace(example_model, **{part: replace(before, **{field: change(getattr(before, field))})})
    assert id_of_classes(changed) != id_of_classes(example_model)
    assert same_id_other_classes(example_model, changed)
    assert not same_id_other_classes(example_model, replace(changed, calibration_id=changed.calibration_id ^ 1))
