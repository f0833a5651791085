"""The heap map and its lint."""
