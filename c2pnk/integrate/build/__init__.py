"""`build`: running the user's own build, and swapping in translated objects as it links.

`session` runs the build with a shim on PATH for each compiler and linker. Each shim comes back, in a process of
its own, to `tool`, which leaves a `note` in an object or hands a link to `relink`.
"""
