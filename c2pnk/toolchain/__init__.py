"""Drivers for outside tools."""
