"""Canonical forms of the tfr dialect."""
