"""Reading speed from CAN logs and speed tables."""
