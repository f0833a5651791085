"""Promises and contracts."""
