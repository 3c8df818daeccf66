"""Resizing and other ops on images."""
