"""`echo-server`: the bundled components as two bootable images, one in C and one in Pancake."""
