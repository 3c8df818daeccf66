"""From valid tfl ops to those that LiteRT's kernels can run."""
