"""Text in and out: the lark parser and the printer."""

from irtool.syntax.custom import Converts, CustomSyntax, Returns, reads, reads_quickly
from irtool.syntax.naming import NamesResult
from irtool.syntax.parsed import ParsedArgument, ParsedBlock, ParsedOp, ParsedRegion, Token
from irtool.syntax.parser import extend_grammar, parse_attribute, parse_module
from irtool.syntax.printer import Printer, PrintOptions, print_op, print_pieces
from irtool.syntax.wrapping import Wraps

__all__ = [
    "Converts",
    "CustomSyntax",
    "NamesResult",
    "ParsedArgument",
    "ParsedBlock",
    "ParsedOp",
    "ParsedRegion",
    "PrintOptions",
    "Printer",
    "Returns",
    "Token",
    "Wraps",
    "extend_grammar",
    "parse_attribute",
    "parse_module",
    "print_op",
    "print_pieces",
    "reads",
    "reads_quickly",
]
