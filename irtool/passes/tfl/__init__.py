"""The passes on tfl ops."""
