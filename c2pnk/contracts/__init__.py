"""The checks of PNK_FROZEN and PNK_POW2."""
