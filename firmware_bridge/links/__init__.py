"""Live connections to a bus: SocketCAN, serial adapters, and any other python-can interface."""
