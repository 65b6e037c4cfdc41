"""What is wanted of logs."""

from dataclasses import replace

from firmware_bridge.speed.source import InputOptions, PowerOptions, power_decoder, speed_decoder
from predictor.thresholds import Thresholds


class Request:
    """Power is read only if there are options for it."""

    def __init__(self, options: InputOptions, thresholds: Thresholds, power: PowerOptions | None = None) -> None:
        self.options, self.thresholds, self.power = options, thresholds, power
        self.power_decoder = power_decoder(options, power) if power else None
        dbc_is_for_power = self.power_decoder and not options.signal
        self.decoder = speed_decoder(replace(options, dbc=None) if dbc_is_for_power else options)
        self.filters = [*self.decoder.filters, *(self.power_decoder.filters if self.power_decoder else ())]
