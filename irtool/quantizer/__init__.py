"""Quantizes a whole model: it runs samples, chooses what to round and how, and measures what that costs."""
