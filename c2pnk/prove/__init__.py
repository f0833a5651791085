"""The checker: proves that Pancake and its glue behave as the C does. docs/trust.md has the theorem.

It shares no code with the translator. `verdicts.prove` is the way in, and docs/prove.md has a tour.
"""
