"""The program `irtool`."""

import atexit
import gc


def main() -> None:
    # Nearly all that irtool allocates is one program, which lives until the process ends.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    from irtool.cli import main

    main()


if __name__ == "__main__":
    main()
