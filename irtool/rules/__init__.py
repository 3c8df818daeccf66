"""Rewrites by topic. No pass is registered here."""
