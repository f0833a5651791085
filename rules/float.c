/* IEEE 754 arithmetic on the bits of a double, rounding to nearest with ties to even. It is translated with the
 * component. A float is widened, and its result narrowed: a double has over twice its digits, so that is exact. */
typedef unsigned long word;

#define F64_SIGN (1ul << 63)
#define F64_INFINITY 0x7ff0000000000000ul
#define F64_QUIET (1ul << 51)
#define F64_NAN (F64_INFINITY | F64_QUIET)
#define F64_HIDDEN (1ul << 52)

/* The magnitude nearest to digits * 2^power, in a format with this many bits of fraction and this bias. */
static word float_round(word digits, long power, long fraction, long bias)
{
    if (!digits)
        return 0;
    long spare = __builtin_clzl(digits), exponent = power - spare + 63 + bias, dropped = 63 - fraction;
    word infinity = (word)(2 * bias + 1) << fraction;
    digits <<= spare;
    if (exponent < 1) {
        dropped += 1 - exponent;
        exponent = 1;
    }
    if (dropped > 64)
        return 0;
    if (exponent > 2 * bias)
        return infinity;
    word kept = digits >> 1 >> (dropped - 1), rest = digits << (64 - dropped);
    /* The hidden bit adds one to the exponent, and so does a carry out of the fraction. */
    return ((word)(exponent - 1) << fraction) + kept + (rest > F64_SIGN || (rest == F64_SIGN && (kept & 1)));
}

static word f64_magnitude(word x) { return x & ~F64_SIGN; }

static word f64_digits(word x) { return (x & (F64_HIDDEN - 1)) | (x & F64_INFINITY ? F64_HIDDEN : 0); }

static long f64_power(word x) { return (x & F64_INFINITY ? (long)(x >> 52 & 2047) : 1) - 1075; }

static word f64_add(word a, word b)
{
    if (f64_magnitude(a) < f64_magnitude(b)) {
        word larger = b;
        b = a;
        a = larger;
    }
    if (f64_magnitude(a) >= F64_INFINITY)
        return f64_magnitude(a) > F64_INFINITY ? a | F64_QUIET : (a ^ b) == F64_SIGN ? F64_NAN : a;
    long apart = f64_power(a) - f64_power(b);
    word big = f64_digits(a) << 10, small = f64_digits(b) << 10;
    /* The lowest bit records whether anything was shifted out. */
    small = apart > 63 ? small != 0 : small >> apart | (small << 1 << (63 - apart) != 0);
    word sum = (a ^ b) & F64_SIGN ? big - small : big + small;
    return sum ? (a & F64_SIGN) | float_round(sum, f64_power(a) - 10, 52, 1023) : a & b & F64_SIGN;
}

static word f64_multiply(word a, word b)
{
    word sign = (a ^ b) & F64_SIGN, x = f64_magnitude(a), y = f64_magnitude(b);
    if (x > F64_INFINITY || y > F64_INFINITY)
        return (x > F64_INFINITY ? a : b) | F64_QUIET;
    if (x == F64_INFINITY || y == F64_INFINITY)
        return x && y ? sign | F64_INFINITY : F64_NAN;
    if (!x || !y)
        return sign;
    long i = __builtin_clzl(f64_digits(x)), j = __builtin_clzl(f64_digits(y));
    word p = f64_digits(x) << i, q = f64_digits(y) << j;
    word low = (p >> 32) * (unsigned)q + ((word)(unsigned)p * (unsigned)q >> 32);
    word middle = (unsigned)p * (q >> 32) + (unsigned)low;
    word high = (p >> 32) * (q >> 32) + (low >> 32) + (middle >> 32);
    return sign | float_round(high | (p * q != 0), f64_power(x) + f64_power(y) - i - j + 64, 52, 1023);
}

static word f64_divide(word a, word b)
{
    word sign = (a ^ b) & F64_SIGN, x = f64_magnitude(a), y = f64_magnitude(b);
    if (x > F64_INFINITY || y > F64_INFINITY)
        return (x > F64_INFINITY ? a : b) | F64_QUIET;
    if (x == F64_INFINITY || !y)
        return x == y ? F64_NAN : sign | F64_INFINITY;
    if (y == F64_INFINITY || !x)
        return sign;
    long i = __builtin_clzl(f64_digits(x)) - 2, j = __builtin_clzl(f64_digits(y)) - 2;
    word rest = f64_digits(x) << i, divisor = f64_digits(y) << j, quotient = 0;
    for (int bit = 0; bit < 58; bit++) {
        quotient <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= 1;
        }
        rest <<= 1;
    }
    return sign | float_round(quotient | (rest != 0), f64_power(x) - i - f64_power(y) + j - 57, 52, 1023);
}

/* 1 for less, 2 for equal, 4 for greater and 8 for unordered. */
static word f64_compare(word a, word b)
{
    if (f64_magnitude(a) > F64_INFINITY || f64_magnitude(b) > F64_INFINITY)
        return 8;
    long x = a & F64_SIGN ? -f64_magnitude(a) : a, y = b & F64_SIGN ? -f64_magnitude(b) : b;
    return x < y ? 1 : x == y ? 2 : 4;
}

static word f64_from_integer(word n, word negative) { return negative << 63 | float_round(negative ? -n : n, 0, 52, 1023); }

static word f32_from_integer(word n, word negative) { return negative << 31 | float_round(negative ? -n : n, 0, 23, 127); }

/* Towards zero. C leaves it undefined if the result does not fit. */
static word f64_to_integer(word x)
{
    long power = f64_power(x);
    word n = power > 11 || power < -63 ? 0 : power < 0 ? f64_digits(x) >> -power : f64_digits(x) << power;
    return x & F64_SIGN ? -n : n;
}

static word f32_to_f64(word x)
{
    word sign = x >> 31 << 63, fraction = x & 0x7fffff;
    long exponent = x >> 23 & 255;
    if (exponent == 255)
        return sign | F64_INFINITY | fraction << 29 | (fraction ? F64_QUIET : 0);
    return sign | float_round(exponent ? fraction | 0x800000 : fraction, (exponent ? exponent : 1) - 150, 52, 1023);
}

static word f64_to_f32(word x)
{
    word sign = x >> 63 << 31;
    if (f64_magnitude(x) >= F64_INFINITY)
        return sign | 0x7f800000 | (f64_magnitude(x) > F64_INFINITY ? 0x400000 | (x >> 29 & 0x7fffff) : 0);
    return sign | float_round(f64_digits(x), f64_power(x), 23, 127);
}
