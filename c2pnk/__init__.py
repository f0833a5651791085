"""A transpiler from C to Pancake."""

import gc
import sys

# Trees are walked by recursion, and a long sum is as deep as it is long.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 200_000))
# The passes make many small objects and few cycles.
gc.set_threshold(100_000)
