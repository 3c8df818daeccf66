"""The program `irtool`."""

import atexit
import gc
import os
import signal
import sys


def main() -> None:
    # Nearly all that irtool allocates is one program, which lives until the process ends.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads would spin for a tenth of a second, after NumPy is imported and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Ending by an exception lets a draft file be removed.
    for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():
        if signal.getsignal(number := getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    # Python leaves a closed stream as None. Opened the wrong way round, it gives an ordinary error when it is used.
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if os.name == "nt":  # a pipe there has a code page, which lacks most of the characters that a name may hold
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    from irtool.cli import main

    main()


if __name__ == "__main__":
    main()
