/* 128-bit arithmetic on pairs of words, low word first. It is translated with the code that needs it.
 * The result never overlaps an operand. */
typedef unsigned long word;
typedef struct { word low, high; } wide;

static void u128_add(wide *r, const wide *a, const wide *b)
{
    r->low = a->low + b->low;
    r->high = a->high + b->high + (r->low < a->low);
}

static void u128_subtract(wide *r, const wide *a, const wide *b)
{
    r->low = a->low - b->low;
    r->high = a->high - b->high - (a->low < b->low);
}

static void u128_multiply(wide *r, const wide *a, const wide *b)
{
    word a0 = a->low & 0xffffffff, a1 = a->low >> 32, b0 = b->low & 0xffffffff, b1 = b->low >> 32;
    word middle = a1 * b0 + (a0 * b0 >> 32);
    word carried = a0 * b1 + (middle & 0xffffffff);
    r->low = a->low * b->low;
    r->high = a1 * b1 + (middle >> 32) + (carried >> 32) + a->high * b->low + a->low * b->high;
}

static void u128_and(wide *r, const wide *a, const wide *b)
{
    r->low = a->low & b->low;
    r->high = a->high & b->high;
}

static void u128_or(wide *r, const wide *a, const wide *b)
{
    r->low = a->low | b->low;
    r->high = a->high | b->high;
}

static void u128_xor(wide *r, const wide *a, const wide *b)
{
    r->low = a->low ^ b->low;
    r->high = a->high ^ b->high;
}

static void u128_shift_left(wide *r, const wide *a, const wide *count)
{
    word n = count->low & 63;
    r->low = count->low & 64 ? 0 : a->low << n;
    r->high = count->low & 64 ? a->low << n : a->high << n | a->low >> 1 >> (63 - n);
}

static void u128_shift_right(wide *r, const wide *a, const wide *count)
{
    word n = count->low & 63;
    r->high = count->low & 64 ? 0 : a->high >> n;
    r->low = count->low & 64 ? a->high >> n : a->low >> n | a->high << 1 << (63 - n);
}

static void i128_shift_right(wide *r, const wide *a, const wide *count)
{
    word sign = (long)a->high >> 63;
    wide flipped = { a->low ^ sign, a->high ^ sign };
    u128_shift_right(r, &flipped, count);
    r->low ^= sign;
    r->high ^= sign;
}

static int u128_compare(const wide *a, const wide *b)
{
    if (a->high != b->high)
        return a->high < b->high ? -1 : 1;
    return (a->low > b->low) - (a->low < b->low);
}

static int i128_compare(const wide *a, const wide *b)
{
    if (a->high != b->high)
        return (long)a->high < (long)b->high ? -1 : 1;
    return (a->low > b->low) - (a->low < b->low);
}

/* Long division, a bit at a time. */
static void u128_long_division(wide *quotient, wide *rest, const wide *a, const wide *b)
{
    if (!(b->low | b->high))
        __builtin_trap();
    *quotient = *a;
    *rest = (wide){ 0, 0 };
    for (int step = 0; step < 128; step++) {
        word overflow = rest->high >> 63;
        wide doubled = { rest->low << 1 | quotient->high >> 63, rest->high << 1 | rest->low >> 63 };
        quotient->high = quotient->high << 1 | quotient->low >> 63;
        quotient->low <<= 1;
        *rest = doubled;
        if (overflow || u128_compare(&doubled, b) >= 0) {
            u128_subtract(rest, &doubled, b);
            quotient->low |= 1;
        }
    }
}

static void u128_divide(wide *r, const wide *a, const wide *b)
{
    wide rest;
    u128_long_division(r, &rest, a, b);
}

static void u128_remainder(wide *r, const wide *a, const wide *b)
{
    wide quotient;
    u128_long_division(&quotient, r, a, b);
}

/* Negates if the top bit of `sign` is set. */
static void i128_with_sign(wide *r, const wide *a, word sign)
{
    wide zero = { 0, 0 };
    if (sign >> 63)
        u128_subtract(r, &zero, a);
    else
        *r = *a;
}

static void i128_divide(wide *r, const wide *a, const wide *b)
{
    wide dividend, divisor, quotient;
    i128_with_sign(&dividend, a, a->high);
    i128_with_sign(&divisor, b, b->high);
    u128_divide(&quotient, &dividend, &divisor);
    i128_with_sign(r, &quotient, a->high ^ b->high);
}

static void i128_remainder(wide *r, const wide *a, const wide *b)
{
    wide dividend, divisor, rest;
    i128_with_sign(&dividend, a, a->high);
    i128_with_sign(&divisor, b, b->high);
    u128_remainder(&rest, &dividend, &divisor);
    i128_with_sign(r, &rest, a->high);
}
