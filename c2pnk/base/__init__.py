"""Plumbing and fixed facts."""
