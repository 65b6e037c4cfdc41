"""What the bus knows at each second about how its trip will turn out, as a column of numbers."""

from typing import NamedTuple

import numpy as np

from predictor.arrays import Floats
from predictor.fused import constants
from predictor.fused.blocks import CHANGING, Block
from predictor.fused.history import Context, limited
from predictor.fused.norms import Norms, over_patterns


class TripSoFar(NamedTuple):
    """A trip up to each of some seconds."""

    distance_m: Floats
    features: Floats  # (seconds, the norms' features)
    misfit: Floats  # (patterns, seconds)
    belief: Floats  # (seconds, trip classes) of the forward filter


def evidence(norms: Norms, context: Context, so_far: TripSoFar) -> Floats:
    """The blocks that change along a trip, as (rows, seconds); `context.constant` is the rest."""
    pattern = softmax(context.log_prior - so_far.misfit)
    settled = so_far.distance_m / (so_far.distance_m + constants.SETTLING_M)
    position = norms.position(so_far.features).T
    usual = norms.usual_at(so_far.distance_m, pattern)
    deviation = (position[: norms.class_axes] - usual) * settled
    position[norms.class_axes :] *= settled  # the style
    blocks = {
        Block.DEVIATION_SO_FAR: limited(deviation, constants.MAX_DEVIATION_SO_FAR),
        Block.PATTERN: constants.PATTERN_SCALE * pattern,
        Block.LAYOVER_BY_PATTERN: constants.LAYOVER_SCALE * context.layover * pattern,
        Block.SAME_PATTERN_DEVIATION: over_patterns(context.same_pattern, pattern),
        Block.POSITION: limited(position, constants.MAX_POSITION),
        Block.BELIEF: belief_evidence(so_far.belief),
    }
    return np.concatenate([blocks[block] for block in CHANGING])


def belief_evidence(belief: Floats) -> Floats:
    """The block (trip classes, seconds) for the forward filter's belief (seconds, trip classes)."""
    return np.log(np.maximum(belief.T, constants.MIN_BELIEF))


def softmax(scores: Floats) -> Floats:
    """Along the first axis."""
    odds: Floats = np.exp(scores - np.maximum.reduce(scores))
    odds /= np.add.reduce(odds)
    return odds
