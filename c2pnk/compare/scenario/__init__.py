"""Scenario files: the world around a component, and what happens in it."""
