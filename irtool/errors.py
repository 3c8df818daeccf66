"""What irtool raises for a fault in its input, and how a message offers a way out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_EXCERPT_WIDTH = 160
_EXTRAS = {"tflite": "ai-edge-litert flatbuffers", "graphdef": "google-crc32c protobuf", "lsp": "pygls"}


class Error(Exception):
    """A fault in the user's input. Its text is ready to show."""

    def render(self, file: str) -> str:
        """The message as a command prints it. `file` stands in for a place that the error lacks."""
        return f"{file}: error: {self}"


class UsageError(Error):
    """A request that makes no sense whatever the input, such as an unknown pass."""

    def render(self, file: str) -> str:
        return super().render("irtool")


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Stands around the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        install = f"`pip install '.[{extra}]'` in irtool's checkout, or `pip install {_EXTRAS[extra]}`"
        raise Error(f"{purpose} need the extra irtool[{extra}] ({error}); run {install}") from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence ending that names the nearest of `known`, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(known), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def excerpt(line: str, column: int) -> str:
    """`line`, or the part of it around `column`, with a caret below."""
    start = 0 if column < _EXCERPT_WIDTH else column - _EXCERPT_WIDTH // 2
    end = start + _EXCERPT_WIDTH + 40
    shown = "".join(c if c.isprintable() else " " for c in line[start:end])
    lead, trail = "..." if start else "", "..." if end < len(line) else ""
    return f"{lead}{shown}{trail}\n{' ' * (len(lead) + column - start)}^"
