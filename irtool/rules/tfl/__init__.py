"""Fusions and simplifications of tfl ops. Each module holds the rules of one topic."""
