"""Rewrites of what Pancake lacks, one construct a file."""
