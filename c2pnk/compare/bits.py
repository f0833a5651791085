"""Reading bits as a number."""


def signed(value: int, width: int) -> int:
    """The low `width` bits, in two's complement."""
    value &= (1 << width) - 1
    return value - (value >> width - 1 << width)
