/* The library that every component of the echo server links with. */
#include "platform.h"

#ifdef __aarch64__
#define CACHE_LINE 64

void cache_clean(uintptr_t start, uintptr_t end)
{
    for (uintptr_t line = start & -(uintptr_t)CACHE_LINE; line < end; line += CACHE_LINE)
        __asm__ volatile("dc cvac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb sy" ::: "memory");
}

void cache_clean_and_invalidate(uintptr_t start, uintptr_t end)
{
    for (uintptr_t line = start & -(uintptr_t)CACHE_LINE; line < end; line += CACHE_LINE)
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    __asm__ volatile("dsb sy" ::: "memory");
}
#else
/* Elsewhere, devices are taken to see the caches. */
void cache_clean(uintptr_t start, uintptr_t end) { write_barrier(); }
void cache_clean_and_invalidate(uintptr_t start, uintptr_t end) { read_barrier(); }
#endif

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    typedef uint64_t __attribute__((may_alias)) word;
    size_t done = 0;

    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0) {
        for (; size - done >= sizeof(word); done += sizeof(word))
            *(word *)((char *)to + done) = *(const word *)((const char *)from + done);
    }
    for (; done < size; done++)
        ((char *)to)[done] = ((const char *)from)[done];
    return to;
}

/* The compiler may call this even where the source does not. */
void *memset(void *to, int value, size_t size)
{
    for (size_t done = 0; done < size; done++)
        ((char *)to)[done] = (char)value;
    return to;
}

void panic(const char *reason)
{
    microkit_dbg_puts(microkit_name);
    microkit_dbg_puts(": ");
    microkit_dbg_puts(reason);
    microkit_dbg_puts("\n");
    __builtin_trap();
}
