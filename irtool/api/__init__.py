"""The function behind each command. The `irtool` package offers them by name."""

import irtool.passes  # noqa: F401  (announces the passes)
