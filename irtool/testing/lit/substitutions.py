"""What a test and its folder define for RUN lines, and `%if`. Paths are left to the shell. Faults are ValueErrors."""

import re
from collections.abc import Collection, Iterable

from irtool.testing.lit.conditions import holds

_DEFINITION = re.compile(r"\s*(%\{[A-Za-z_][\w:-]*\})\s*=(.*)", re.ASCII | re.DOTALL)
_BRACKET = re.compile(
    r"%if\s(?P<condition>.*?)%\{|(?P<stray>%if\s|%\}\s*%else(?!\s*%\{))|%\{[\w:/-]+\}|%\}(?P<otherwise>\s*%else\s*%\{)?"
)
_PERCENT = "\0"  # stands for `%%`, so that nothing takes its second half for the start of a name
_LONGEST = 1_000_000


class Substitutions:
    """Each is a regular expression. They are applied in their order, and a definition goes before all earlier ones."""

    def __init__(self, pairs: Iterable[tuple[str, str]], features: Collection[str], rounds: int | None) -> None:
        self.pairs, self.features, self.rounds = list(pairs), features, rounds

    def define(self, text: str, *, again: bool) -> None:
        if (found := _DEFINITION.fullmatch(text)) is None:
            raise ValueError("expected '%{name} = text', with a name of letters, digits, '_', '-' and ':'")
        name, replacement = found[1], found[2].strip().replace("\\", "\\\\")
        known = [at for at, (pattern, _) in enumerate(self.pairs) if pattern in (name, re.escape(name))]
        if bool(known) != again:
            raise ValueError(f"{name} is {'not defined; use DEFINE' if again else 'already defined; use REDEFINE'}:")
        if again:
            self.pairs[known[0]] = name, replacement
        else:
            self.pairs.insert(0, (name, replacement))

    def expand(self, command: str) -> str:
        text = self._once(command.replace("%%", _PERCENT))
        if self.rounds is not None:
            for _ in range(self.rounds):
                if text == (text := self._once(text)):
                    break
            else:
                raise ValueError(f"the substitutions do not settle in {self.rounds} rounds")
        return text.replace(_PERCENT, "%%")

    def _once(self, text: str) -> str:
        text = self._decided(text)
        for pattern, replacement in self.pairs:
            if len(text := re.sub(pattern, replacement, text).replace("%%", _PERCENT)) > _LONGEST:
                raise ValueError(f"the command grows past {_LONGEST:,} characters")
        return self._decided(text)

    def _decided(self, text: str) -> str:
        """Without each `%if`, and the branches that are not taken."""
        pieces, taken, position = list[str](), list[bool](), 0
        for found in _BRACKET.finditer(text):
            if found["stray"]:
                raise ValueError("expected '%if CONDITION %{ ... %}', and then perhaps '%else %{ ... %}'")
            if found["condition"] is None and not (taken and found[0].startswith("%}")):
                continue
            pieces += [text[position : found.start()]] if all(taken) else []
            position = found.end()
            if found["condition"] is not None:
                taken.append(holds(found["condition"].strip(), self.features))
            elif found["otherwise"]:
                taken[-1] = not taken[-1]
            else:
                taken.pop()
        if taken:
            raise ValueError("a branch of %if lacks its '%}'")
        return "".join([*pieces, text[position:]])
