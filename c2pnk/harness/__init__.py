"""Checks and measurements that run a translation beside its C."""
