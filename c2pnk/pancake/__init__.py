"""The Pancake language itself. Knows nothing of C input."""
