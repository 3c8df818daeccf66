"""The passes on stablehlo and mhlo. Each works on both dialects alike."""
