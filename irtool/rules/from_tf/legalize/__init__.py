"""Replaces tf ops with the tfl ops that do the same."""
