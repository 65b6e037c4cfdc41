"""Estimates as frames and as lines of text."""
