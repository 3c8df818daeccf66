"""The passes. Each module is imported only when one of its passes is wanted."""

from irtool.rewrite.passes import announce_passes

_MODULES = {
    "canonicalize": ["canonicalize"],
    "cse": ["cse"],
    "remove_identity": ["tf-remove-identity"],
    "symbol_dce": ["symbol-dce"],
}

announce_passes({name: f"{__name__}.{module}" for module, names in _MODULES.items() for name in names})
