"""Rewrites of the IR, one a file. pipeline.py has their order."""
