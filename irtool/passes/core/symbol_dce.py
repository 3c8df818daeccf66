"""Removes the private symbols that nothing refers to."""

from irtool.analysis.symbols import references_in
from irtool.ir import Op, SymbolTable
from irtool.ir.traits import symbol_name
from irtool.rewrite import register_pass


@register_pass("symbol-dce")
def symbol_dce(root: Op) -> None:
    """Erase private functions and other symbols that no public one reaches."""
    if not any(_is_private(op) for table in root.walk(SymbolTable) for op in table.regions[0].entry):
        return
    reached_from_outside = {name for reference in references_in(root) for name in reference.nested}
    for table in root.walk(SymbolTable):
        symbols, members = table.symbols(), table.regions[0].entry.ops
        live = {op for op in members if not _is_private(op) or symbol_name(op) in reached_from_outside}
        pending = list(live)
        while pending:
            for reference in references_in(pending.pop()):
                if (target := symbols.get(reference.name)) and target not in live:
                    live.add(target)
                    pending.append(target)
        for op in members:
            if op not in live:
                op.erase()


def _is_private(op: Op) -> bool:
    return getattr(op, "sym_visibility", None) == "private"
