"""The components that c2pnk is tried on: the bundled ones, and those of the user's sDDF checkout."""
