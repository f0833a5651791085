"""Long runs that compare c2pnk with the native compiler. Not part of the package; see README.md here."""
