"""CRC-8 SAE J1850, which guards the first seven bytes of each published frame."""

import numpy as np
from numpy.typing import NDArray

GUARDED_BYTES = 7
_POLYNOMIAL = 0x1D
_INITIAL_VALUE = _FINAL_XOR = 0xFF


def checksum(payloads: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Of payloads (..., 8)."""
    shares = _SHARE_BY_PLACE[_PLACES, payloads[..., :GUARDED_BYTES]]
    crc: NDArray[np.uint8] = np.bitwise_xor.reduce(shares, axis=-1)
    return crc


def _share_by_place() -> NDArray[np.uint8]:
    """A CRC is linear: it is the XOR of one share for each byte, which depends on the byte's value and place."""
    byte = np.arange(256)
    shares = np.empty((GUARDED_BYTES, 256), np.uint8)
    crc = byte
    for place in reversed(range(GUARDED_BYTES)):
        for _ in range(8):
            shifted = (crc << 1) & 0xFF
            crc = np.where(crc & 0x80, shifted ^ _POLYNOMIAL, shifted)
        shares[place] = crc
    shares[0] = shares[0, byte ^ _INITIAL_VALUE] ^ _FINAL_XOR
    return shares


_SHARE_BY_PLACE = _share_by_place()
_PLACES = np.arange(GUARDED_BYTES)
