"""A CAN identifier as users write it."""

import re
from dataclasses import dataclass

from predictor.errors import InputError

MAX_STANDARD = 0x7FF
MAX_EXTENDED = 0x1FFFFFFF


@dataclass(frozen=True)
class Identifier:
    """Up to 0x7FF it is an 11-bit identifier, and above that a 29-bit one."""

    value: int

    @classmethod
    def parse(cls, text: str) -> "Identifier":
        if not re.fullmatch(r"(0[xX])?[01]?[0-9a-fA-F]{1,7}", text):
            raise InputError(f"identifier {text}: give it in hexadecimal, up to 0x1FFFFFFF, as in 0x18FFA780")
        return cls(int(text, 16))

    @property
    def extended(self) -> bool:
        return self.value > MAX_STANDARD

    @property
    def exact_filter(self) -> tuple[int, int, bool]:
        return self.value, MAX_EXTENDED, self.extended

    def __str__(self) -> str:
        """As candump writes it."""
        return f"{self.value:08X}" if self.extended else f"{self.value:03X}"
