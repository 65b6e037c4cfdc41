"""The vehicle: speed from frames and logs, the published frame, J1939 and the daemon."""
