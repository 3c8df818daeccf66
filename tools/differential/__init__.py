"""Compares irtool's meanings with TensorFlow and LiteRT on random instances of each op.

Run `python -m tools.differential --help` from the top of the repository.
"""
