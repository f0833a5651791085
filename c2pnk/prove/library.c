/* What the C library's functions on memory mean, where the Pancake does their work in a loop of its own.
 * With `wide`, they may go a word at a time. */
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

void reference_memcpy(byte *to, const byte *from, word bytes, word wide)
{
    byte *end = (byte *)((word)to + bytes);
    if (wide && (((word)to | (word)from) & 7) == 0)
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
