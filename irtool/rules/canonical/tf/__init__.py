"""The canonical forms of tf ops."""
