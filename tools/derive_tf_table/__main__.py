"""Derive the table of tf ops from an installed TensorFlow. Run it with TensorFlow's Python, on Linux:

    python tools/derive_tf_table > irtool/dialects/tf_table.tsv

irtool/dialects/tf_table.py describes the columns.
"""

import json

import definitions
import dialect
import shapes


def main():
    registry = definitions.registry()
    columns = [definitions.column(registry), dialect.column(), shapes.column(registry)]
    for name in sorted(set().union(*columns)):
        cells = (json.dumps(each[name], separators=(",", ":")) if name in each else "null" for each in columns)
        print(name, *cells, sep="\t")


if __name__ == "__main__":
    main()
