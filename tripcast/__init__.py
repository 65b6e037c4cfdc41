"""Tells a hybrid bus's energy manager what kind of trip it is on."""
