"""Looks for a proof, by guiding the checker, and failing that for a counterexample.

The checker does not import this package, and checks what it is told. A fault here can lose a proof, but not make one.
"""
