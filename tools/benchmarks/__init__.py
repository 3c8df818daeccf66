"""The programs that `tools/bench.py` times, and how it measures."""
