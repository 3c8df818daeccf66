"""From valid tfl ops to those that LiteRT's kernels can run. Each rule asks `targets.litert` what is lacking."""
