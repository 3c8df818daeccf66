"""Identities that are written once, for each dialect that has their ops."""
