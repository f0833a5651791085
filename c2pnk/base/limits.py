"""The largest input that is translated. Each limit is far above real code."""

NESTING = 400  # levels of statements and expressions in one function
FUNCTION_NODES = 100_000  # of clang's syntax tree
HEAP_BYTES = 256 << 20
