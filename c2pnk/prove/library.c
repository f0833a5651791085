/* What the C library's functions on memory mean, where the Pancake does their work in a loop of its own.
 * With `wide`, they may go a word at a time, or if it is 2, in blocks that halve. */
#define static
#include "float.c"

typedef unsigned char byte;

void reference_memset(byte *to, byte value, word bytes, word wide)
{
    byte *end = (byte *)((word)to + bytes);
    if (wide && ((word)to & 7) == 0)
        for (word pattern = value * 0x0101010101010101ul; (word)end - (word)to >= 8; to += 8)
            *(word *)to = pattern;
    for (; to != end; to++)
        *to = value;
}

#define AT(type, index) (((type *)to)[index] = ((const type *)from)[index])
#define FOUR(type, first) AT(type, first), AT(type, first + 1), AT(type, first + 2), AT(type, first + 3)
#define PART(size, copy) if (bytes & size) copy, to += size, from += size;

void reference_memcpy(byte *to, const byte *from, word bytes, word wide)
{
    byte *end = (byte *)((word)to + bytes);
    if (wide == 2 && (((word)to | (word)from) & 7) == 0) {
        for (end = (byte *)((word)to + (bytes & -64ul)); to != end; to += 64, from += 64)
            FOUR(word, 0), FOUR(word, 4);
        PART(32, FOUR(word, 0)) PART(16, (AT(word, 0), AT(word, 1))) PART(8, AT(word, 0))
        PART(4, AT(unsigned, 0)) PART(2, AT(unsigned short, 0)) PART(1, AT(byte, 0))
        return;
    }
    if (wide == 2)
        for (; (word)end - (word)to >= 8; to += 8, from += 8)
            FOUR(byte, 0), FOUR(byte, 4);
    else if (wide && (((word)to | (word)from) & 7) == 0)
        for (; (word)end - (word)to >= 8; to += 8, from += 8)
            *(word *)to = *(const word *)from;
    for (; to != end; to++, from++)
        *to = *from;
}

void reference_memmove(byte *to, const byte *from, word bytes, word wide)
{
    if ((word)to - (word)from >= bytes)
        reference_memcpy(to, from, bytes, wide);
    else
        while (bytes) {
            bytes--;
            to[bytes] = from[bytes];
        }
}

word reference_strlen(const byte *start)
{
    const byte *end = start;
    while (*end)
        end++;
    return (word)end - (word)start;
}

int reference_memcmp(const byte *a, const byte *b, word bytes)
{
    for (; bytes; a++, b++, bytes--) {
        int x = *a, y = *b;
        if (x != y)
            return x - y;
    }
    return 0;
}

int reference_strncmp(const byte *a, const byte *b, word bytes)
{
    for (; bytes; a++, b++, bytes--) {
        int x = *a, y = *b;
        if (x != y || x == 0)
            return x - y;
    }
    return 0;
}

int reference_strcmp(const byte *a, const byte *b)
{
    return reference_strncmp(a, b, -1);
}
