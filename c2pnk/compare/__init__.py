"""Runs a translation beside its C, on an emulated machine."""
