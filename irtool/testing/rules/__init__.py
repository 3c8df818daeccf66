"""Lists the rules, and checks each by running it."""

from irtool.testing.rules.catalogue import Entry, catalogue
from irtool.testing.rules.checking import Verdict, check

__all__ = ["Entry", "Verdict", "catalogue", "check"]
