"""Brings tf ops into the forms that legalization expects."""
