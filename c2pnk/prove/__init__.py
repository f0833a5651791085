"""The checker: all the code on which a `proved` rests. docs/trust.md has the theorem, and docs/prove.md a tour.

It shares no code with the translator. Whatever has to be guessed comes from a `Guide`, and is checked here.
`theorem.py` is the way in.
"""
