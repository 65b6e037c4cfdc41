"""CAN logs, from their bytes to readings of speed."""
