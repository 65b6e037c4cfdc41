"""Fitting a model to shifts."""
