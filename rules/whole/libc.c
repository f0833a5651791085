/* The string functions that a freestanding library may have only in assembly. A domain's own definitions replace these. */
typedef __SIZE_TYPE__ size_t;

#ifdef __C2PNK__
/* A call of these becomes a routine in Pancake, so they serve only pointers. */
void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
int memcmp(const void *a, const void *b, size_t size) { return __builtin_memcmp(a, b, size); }
size_t strlen(const char *text) { return __builtin_strlen(text); }
int strcmp(const char *a, const char *b) { return __builtin_strcmp(a, b); }
int strncmp(const char *a, const char *b, size_t most) { return __builtin_strncmp(a, b, most); }
#endif

__attribute__((weak)) char *strcpy(char *to, const char *from)
{
    for (size_t at = 0; (to[at] = from[at]); at++)
        continue;
    return to;
}

__attribute__((weak)) size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;

    while (length < most && text[length])
        length++;
    return length;
}

__attribute__((weak)) char *strncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);

    for (size_t at = 0; at < size; at++)
        to[at] = at < length ? from[at] : 0;
    return to;
}

__attribute__((weak)) void *memchr(const void *start, int byte, size_t size)
{
    for (const unsigned char *at = start; size; size--, at++) {
        if (*at == (unsigned char)byte)
            return (void *)at;
    }
    return 0;
}

__attribute__((weak)) char *strchr(const char *text, int character)
{
    for (; *text != (char)character; text++) {
        if (!*text)
            return 0;
    }
    return (char *)text;
}

__attribute__((weak)) void abort(void)
{
    __builtin_trap();
}
