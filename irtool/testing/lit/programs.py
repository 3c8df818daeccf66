"""LLVM's `not`, `count` and `split-file`. This file is run by its path and imports nothing of irtool, to start fast."""

import os
import re
import sys

_CANNOT_RUN = (126, 127)
_SEPARATOR = re.compile(rb"(?:.|//)--- (.*?)\r?\n?")


def negate(arguments: list[str]) -> int:
    """A command that is missing or killed has not failed in the way that a test expects."""
    import shutil
    import subprocess

    wants_crash = arguments[:1] == ["--crash"]
    if not (command := arguments[wants_crash:]):
        raise ValueError("expected a command")
    builtin = [] if shutil.which(command[0]) else ["bash", "-c", '"$@"', "not"]
    status = subprocess.call([*builtin, *command], close_fds=False)
    if status in _CANNOT_RUN:
        return status
    if (status < 0) != wants_crash:
        print(f"not: {command[0]} {'did not crash' if wants_crash else f'died of signal {-status}'}", file=sys.stderr)
        return 1
    return int(status == 0)


def count(arguments: list[str]) -> int:
    if len(arguments) != 1 or not arguments[0].isdecimal():
        raise ValueError("expected the number of lines")
    found = sum(line.endswith(b"\n") for line in sys.stdin.buffer)
    if found != int(arguments[0]):
        print(f"count: expected {arguments[0]} lines, but there are {found}", file=sys.stderr)
    return int(found != int(arguments[0]))


def split_file(arguments: list[str]) -> int:
    flags = [each.lstrip("-") for each in arguments if each.startswith("-") and each != "-"]
    paths = [each for each in arguments if not each.startswith("-") or each == "-"]
    if len(paths) != 2 or not {"leading-lines", "no-leading-lines"}.issuperset(flags):
        raise ValueError("expected [--leading-lines] FILE FOLDER")
    source, folder = paths
    with open(0 if source == "-" else source, "rb") as file:
        parts = _parts(source, file.readlines(), keeps_numbers=flags[-1:] == ["leading-lines"])
    if os.path.isfile(folder):
        os.remove(folder)
    for name, lines in parts.items():
        os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
        with open(path, "wb") as part:
            part.writelines(lines)
    return 0


def _parts(source: str, lines: list[bytes], keeps_numbers: bool) -> dict[str, list[bytes]]:
    parts: dict[str, list[bytes]] = {}
    current: list[bytes] = []
    for number, line in enumerate(lines, start=1):
        if (found := _SEPARATOR.fullmatch(line)) is None:
            current.append(line)
            continue
        name = os.fsdecode(found[1])
        if not name or name != name.strip() or os.path.isabs(name) or ".." in name.split("/"):
            raise ValueError(f"{source}:{number}: '{name}' is no name for a file within the folder")
        if name in parts:
            raise ValueError(f"{source}:{number}: there already is a part '{name}'")
        current = parts[name] = [b"\r\n" if line.endswith(b"\r\n") else b"\n"] * number if keeps_numbers else []
    if not parts:
        raise ValueError(f"{source} has no line such as '//--- name'")
    return parts


PROGRAMS = {"not": negate, "count": count, "split-file": split_file}

if __name__ == "__main__":
    try:
        sys.exit(PROGRAMS[sys.argv[1]](sys.argv[2:]))
    except (OSError, ValueError) as error:
        print(f"{sys.argv[1]}: error: {error}", file=sys.stderr)
        sys.exit(1 if sys.argv[1] == "split-file" else _CANNOT_RUN[0])
