"""The passes that only make -O1 easier to read."""
