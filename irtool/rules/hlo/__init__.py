"""Rewrites within stablehlo and mhlo. Each works on both dialects alike."""
