"""Rewrites that make the output shorter or faster on any target."""
