"""The passes: thin lists of rules, whole-program algorithms, and the pipelines."""

from irtool.rewrite.passes import announce_passes

announce_passes(__name__)
