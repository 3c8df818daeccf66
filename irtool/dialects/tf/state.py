"""Variables, tensor lists and random numbers."""
