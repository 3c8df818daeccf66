"""The canonical forms of tfl ops."""
