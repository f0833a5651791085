"""Rewrites that make the output shorter or faster, one a file."""
