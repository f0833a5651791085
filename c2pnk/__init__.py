"""A transpiler from C to Pancake."""
