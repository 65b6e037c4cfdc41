"""The parts of a 29-bit J1939 identifier: priority, parameter group number (PGN), destination and source address."""

ADDRESS_MASK = 0xFF  # the source address
NULL_ADDRESS = 0xFE  # of a node that has none, and a DBC's placeholder for any sender
GLOBAL_ADDRESS = 0xFF
_PAGE_AND_FORMAT_MASK = 0x3FF0000
_GROUP_EXTENSION_MASK = 0xFF00
_FIRST_BROADCAST_FORMAT = 0xF0
_PROPRIETARY_FORMATS = (0xEF, 0xFF)  # Proprietary A and B


def pgn_mask(identifier: int) -> int:
    """The PGN's bits in this identifier. Below PDU format 0xF0, the next byte is a destination and no part of it."""
    if _pdu_format(identifier) < _FIRST_BROADCAST_FORMAT:
        return _PAGE_AND_FORMAT_MASK
    return _PAGE_AND_FORMAT_MASK | _GROUP_EXTENSION_MASK


def pgn_of(identifier: int) -> int:
    return (identifier & pgn_mask(identifier)) >> 8


def source_of(identifier: int) -> int:
    return identifier & ADDRESS_MASK


def is_proprietary(identifier: int) -> bool:
    return _pdu_format(identifier) in _PROPRIETARY_FORMATS


def _pdu_format(identifier: int) -> int:
    return identifier >> 16 & 0xFF
