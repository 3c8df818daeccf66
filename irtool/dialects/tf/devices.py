"""Ops of TPUs and XLA, and collectives."""
