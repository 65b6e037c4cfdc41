"""The layout of the evidence, and so of a model's weights: which blocks there are, in which order and how long."""

from enum import IntEnum, auto

from predictor.fused.constants import SHIFT_STAGES, STYLE
from predictor.fused.norms import Norms


class Block(IntEnum):
    """In the order of the weights."""

    # These change along a trip.
    DEVIATION_SO_FAR = auto()  # from what is usual for the pattern at this distance
    PATTERN = auto()  # each one's probability
    LAYOVER_BY_PATTERN = auto()
    SAME_PATTERN_DEVIATION = auto()  # of the shift's earlier trips of this pattern
    POSITION = auto()  # of the trip so far
    BELIEF = auto()  # of the forward filter
    # These are known when it begins.
    SHIFT_DEVIATION = auto()  # of all the shift's earlier trips
    LAST_DEVIATION = auto()  # of the last whole one
    SHIFT_STAGE = auto()
    LAYOVER = auto()
    FIRST_TRIP = auto()


CHANGING = tuple(block for block in Block if block < Block.SHIFT_DEVIATION)
CONSTANT = tuple(block for block in Block if block not in CHANGING)


class Layout:
    def __init__(self, norms: Norms, trip_classes: int) -> None:
        patterns, class_axes = len(norms.patterns), norms.class_axes
        sizes = {
            Block.DEVIATION_SO_FAR: class_axes,
            Block.PATTERN: patterns,
            Block.LAYOVER_BY_PATTERN: patterns,
            Block.SAME_PATTERN_DEVIATION: class_axes,
            Block.POSITION: class_axes + len(STYLE),
            Block.BELIEF: trip_classes,
            Block.SHIFT_DEVIATION: class_axes + len(STYLE),
            Block.LAST_DEVIATION: class_axes,
            Block.SHIFT_STAGE: SHIFT_STAGES,
            Block.LAYOVER: 1,
            Block.FIRST_TRIP: 1,
        }
        self.rows: dict[Block, slice] = {}
        self.width = 0
        for block in Block:
            self.rows[block] = slice(self.width, self.width + sizes[block])
            self.width += sizes[block]
