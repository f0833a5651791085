"""PNK_FROZEN and PNK_POW2: where they apply, and the checks of them."""
