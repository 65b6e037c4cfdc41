"""The numbers of the fused method that a model file does not hold.

A model's weights were learnt with these, so they are part of its format: to change one is to change what released
models publish under the same CalibrationId. Another value needs a new format version, which stores it in the file.
"""

# The units of what is stored as integers, which keep the file small.
WEIGHT_STEPS = 1000  # for a weight of one
USUAL_STEPS = 20  # for one unit of position

# Patterns.
PROFILE_CELL_M = 50  # about the distance in which a bus brakes for a stop
PROFILE_CELLS = 40  # 2 km hold enough stops to tell the patterns apart
SAME_LENGTH = 0.05  # a trip within this share of a usual length ended at that terminal
STYLE = ("mean_acceleration", "mean_deceleration", "stops_per_km")  # what driver and traffic add to the class features

# The shift's earlier trips. Positions and deviations are in standard deviations.
MEMORY = 0.7  # what is left of a trip's weight after the next one, as traffic changes within hours
MAX_TRIP_DEVIATION = 3.0  # one odd trip must not decide the next
MAX_TRIP_WEIGHT = 1.5  # in usual trips; runs that a short layover has joined must not drown the others
MAX_LAST_TRIP_WEIGHT = 1  # a short last trip says less than a whole one, but a long one says no more
SHIFT_PRIOR_TRIPS = 0.5  # the shift's mean deviation leans to zero as if by this many usual trips
PATTERN_PRIOR_TRIPS = 0.3  # the same for one pattern's, which has fewer trips to go by
MAX_LOG_LAYOVER = 1.3  # beyond 3.7 usual layovers it is a break, which says nothing of lateness
SHIFT_STAGES = 6  # points in the shift, which stand in for the time of day; enough for two rush hours

# The trip so far.
SETTLING_M = 1000  # at this distance it counts half, as its statistics swing widely at first
MAX_DEVIATION_SO_FAR = 5  # the weights are linear, and were not learnt on more
MAX_POSITION = 4  # the same for the position itself
MIN_BELIEF = 0.01  # so that the forward filter alone cannot rule a class out

# Evidence that hardly passes 1 is scaled up to about a position's spread, so that training shrinks all weights alike.
PATTERN_SCALE = 2
LAYOVER_SCALE = 2
STAGE_SCALE = 2

# Another class takes over once, by the probabilities, it would have been right for this many more seconds.
SWITCH_COST_S = 6.0
