"""The components that c2pnk is tried on: the bundled ones, and those of the user's sDDF checkout."""

from c2pnk.corpus.components import Component, bundled_components, upstream_components

__all__ = ["Component", "bundled_components", "upstream_components"]
