"""POSIX extended regular expressions, as FileCheck reads them, in a syntax that RE2 and Python share."""

import re

_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_TOKEN = re.compile(
    r"(?P<boundary>\[\[:[<>]:\]\])|\[(?P<negated>\^?+)(?P<members>\]?+(?:\[:\w*:\]|[^\]])*+)\]"
    r"|(?P<repeat>[*+?]|\{\d+(?:,\d*)?\})|(?P<faulty>\[|\{\d|\\\Z)|\\(?P<escaped>.)|(?P<plain>.)",
    re.DOTALL,
)
_MEMBER = re.compile(r"\[:(\w*):\]|(.)-(.)|(.)", re.DOTALL)
_MOST_REPEATS = 255


def translate(regex: str) -> str:
    """Groups capture nothing. Raises ValueError for what POSIX rejects."""
    parts, depth = ["(?:"], 0
    repeatable = False
    for token in _TOKEN.finditer(regex):
        text = token[0]
        if token["faulty"]:
            raise ValueError(f"'{text}' is left open")
        if token["repeat"]:
            counts = [int(count[:9]) for count in re.findall(r"\d+", text)]
            if not repeatable or counts != sorted(counts) or max(counts, default=0) > _MOST_REPEATS:
                raise ValueError(f"'{text}' has nothing to repeat, or is no valid count")
            parts.append(text)
        elif token["members"] is not None:
            parts.append(_bracket(token["members"], bool(token["negated"])))
        elif token["plain"] and text in "()|^$.":
            depth += (text == "(") - (text == ")")
            if depth < 0:
                raise ValueError("')' closes nothing")
            if (text == "|" and parts[-1] in ("(?:", "|")) or (text == ")" and parts[-1] == "|"):
                raise ValueError("an alternative is empty")
            parts.append({"(": "(?:", "$": "(?:$)"}.get(text, text))
        else:
            parts.append(r"(?:\b)" if token["boundary"] else re.escape(text[-1]))
        repeatable = not token["repeat"] and parts[-1] not in ("(?:", "|", "^")
    if depth or parts[-1] in ("(?:", "|"):
        raise ValueError("'(' is left open" if depth else "it is empty, or has an empty alternative")
    return "".join(parts) + ")"


def _bracket(members: str, negated: bool) -> str:
    """A backslash is no escape here, and a negated set never takes a newline."""
    parts = []
    for found in _MEMBER.finditer(members):
        name, low, high, single = found.groups()
        if (name is not None and name not in _CLASSES) or (low and low > high):
            raise ValueError(f"'{found[0]}' is no class or range of characters")
        parts.append(_CLASSES[name] if name else re.escape(single) if single else f"{re.escape(low)}-{re.escape(high)}")
    return ("[^\\n" if negated else "[") + "".join(parts) + "]"
