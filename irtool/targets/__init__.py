"""What LiteRT and its delegates can run."""
