"""Speed in CAN frames: J1939, or a signal of a DBC file."""
