"""The fused method: a forecast of the trip's class that improves every second."""
