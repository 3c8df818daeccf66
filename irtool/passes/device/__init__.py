"""Passes that prepare a program for a device, or say what it would cost there."""
