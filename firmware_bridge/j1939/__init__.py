"""J1939 identifiers and network management."""
