"""The largest input that is translated. Each limit is far above real code."""

NESTING = 400  # levels of statements and expressions in one function
FUNCTION_NODES = 100_000  # of clang's syntax tree
HEAP_BYTES = 256 << 20
INITIALISER_BYTES = 4 << 20  # of its text
RANGE_ELEMENTS = 1 << 17  # in `[first ... last] = value`

# Passes make many nodes and few cycles. With Python's default, a tenth of the time goes on looking for those.
OBJECTS_BETWEEN_COLLECTIONS = 100_000
