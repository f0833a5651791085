"""`board-test`: seeded traffic for an echo server, in QEMU or on a real network."""
