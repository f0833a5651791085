"""Instruction counts of compiled code."""
