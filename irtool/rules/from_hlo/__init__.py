"""Replaces stablehlo and mhlo ops with the tf and tfl ops that do the same."""
