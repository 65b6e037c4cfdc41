from dataclasses import dataclass, field

import msgpack
import numpy as np

from predictor.arrays import Floats, Ints
from predictor.cutter import Segment
from predictor.formats.by_name import restored, stored


@dataclass
class Inner:
    belief: Floats
    cells: Ints | None = None


@dataclass
class Outer:
    count: int
    inner: Inner | None = None
    trip: Segment | None = None
    runs: list[tuple[int, float]] = field(default_factory=list)


def through_a_file(state):
    return restored(type(state), msgpack.unpackb(msgpack.packb(stored(state))))


def test_fields_are_stored_under_their_names_and_come_back_with_their_types():
    state = Outer(3, trip=Segment(1, 9, (4, 5)), runs=[(1, 0.5)])
    assert stored(state)["trip"] == {"first_s": 1, "last_s": 9, "sums": [4, 5], "partial": False, "run": 0}
    assert through_a_file(state) == state
    assert through_a_file(state).trip.duration_s == 9


def test_arrays_keep_their_type_shape_and_bits_and_can_be_changed():
    belief = np.array([[0.1, np.nan, 1e-40]], np.float32).T
    inner = through_a_file(Outer(0, Inner(belief, np.zeros((0, 2), np.int16)))).inner
    assert (inner.belief.dtype, inner.belief.shape, inner.belief.tobytes()) == (np.float32, (3, 1), belief.tobytes())
    assert (inner.cells.dtype, inner.cells.shape) == (np.int16, (0, 2))
    assert inner.belief.flags.writeable


def test_field_that_an_older_release_did_not_store_takes_its_default():
    assert restored(Outer, {"count": 3}) == Outer(3)
