"""The onboard service."""
