"""Writes docs/catalogue.md from the rules themselves: python -m tools.rules_doc > docs/catalogue.md"""

from itertools import groupby

from irtool.testing.rules import Entry, catalogue

_HEAD = """# The catalogue of rules

`python -m tools.rules_doc > docs/catalogue.md` writes this page from the rules themselves. There are {rules} rules, of
which {equations} are equations. An equation is shown as it is matched, and a function by its docstring. A rule's full
name is its heading, a dot and its own name. [Rules](rules.md) says how to trace, turn off and check them."""


def _item(entry: Entry) -> str:
    name = f"- **{entry.rule.name.rpartition('.')[2]}**"
    lines = [f"`{line}`" for line in entry.summary.replace("`", "").splitlines()]
    return " ".join([name, *lines]) if len(lines) < 2 else "\n  - ".join([name, *lines])


def _room(entry: Entry) -> str:
    return entry.rule.name.rpartition(".")[0]


def page() -> str:
    entries = [each for each in catalogue() if each.rule.definition.__module__.startswith("irtool.")]
    sections = [_HEAD.format(rules=len(entries), equations=sum(bool(each.equation) for each in entries))]
    for room, members in groupby(sorted(entries, key=_room), key=_room):
        sections += [f"## {room}", "\n".join(map(_item, members))]
    return "\n\n".join(sections)


if __name__ == "__main__":
    print(page())
