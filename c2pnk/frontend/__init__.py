"""From C to the IR. The only package that imports clang."""
