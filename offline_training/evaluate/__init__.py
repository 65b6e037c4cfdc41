"""Scoring a model on shifts, beside baselines."""
