"""Rewrites for the costs of the code that cake makes."""
