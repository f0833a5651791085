"""Facts about a program; never rewrites."""
