/* The stand-in's run time: cake's entry protocol and, with PNK_CHECKED, a stop at each undefined step. */
#include "stand_in.h"

enum { SMALLEST_PART = 2040, STACK_BOOKKEEPING = 392, REENTERED = 3 };

void *cml_heap, *cml_stack, *cml_stackend;
void cml_err(int code);

word pnk_base, pnk_stack_words, pnk_unwinding, pnk_site;
word (*pnk_next)(void);

static word heap_size; /* without the globals, which cake keeps at the heap's top */
static int can_enter;

#ifdef PNK_CHECKED
/* C must not write the heap during a foreign call, and comparing a big heap after every call would be too slow.
 * So Pancake's stores also go to a shadow copy. A call is followed by a comparison of one window, which moves on.
 * Any other byte is compared when Pancake next touches it, and at the latest when Pancake returns. */
enum { WINDOW = 16384 };

void *memcpy(void *, const void *, word);
int memcmp(const void *, const void *, word);
unsigned char *pnk_allocate(word size);
_Noreturn void pnk_stop(const char *file, word line, word column, const char *what);

static unsigned char *shadow;
static word window_start, last_call;

word pnk_undefined(const char *what, word site)
{
    can_enter = 1;
    pnk_stop(pnk_files[site >> 48], site >> 16 & 0xffffffff, site & 0xffff, what);
}

static void compare_with_shadow(word offset, word size, const char *what)
{
    if (size && memcmp((char *)pnk_base + offset, shadow + offset, size))
        pnk_undefined(what, last_call);
}

static const char EARLIER_WRITE[] = "C wrote the heap outside the second buffer, in this foreign call or an earlier one";

static int in_heap(word address, word size)
{
    return size <= heap_size && address - pnk_base <= heap_size - size;
}

static word checked_read(word address, word bytes, word site)
{
    if (!in_heap(address, bytes))
        pnk_undefined("a local access outside the heap", site);
    if (address & (bytes - 1))
        pnk_undefined(bytes == 8 ? "a word access that is not 8-aligned" : "a 32-bit access that is not 4-aligned", site);
    word value = PNK_READ(, address, bytes);
    if (value != PNK_READ(, shadow + (address - pnk_base), bytes))
        pnk_undefined(EARLIER_WRITE, last_call);
    return value;
}

word pnk_load(word address, word bytes, word site)
{
    return checked_read(address, bytes, site);
}

void pnk_store(word address, word value, word bytes, word site)
{
    checked_read(address, bytes, site);
    PNK_WRITE(, address, value, bytes);
    PNK_WRITE(, shadow + (address - pnk_base), value, bytes);
}

static void check_shared(word address, word bytes, word site)
{
    pnk_site = site;
    if (address + bytes > pnk_base && address < (word)cml_stackend)
        pnk_undefined("a shared access inside the heap", site);
    if (bytes == 8 && address % 8)
        pnk_undefined("a shared word access that is not 8-aligned", site);
}

word pnk_shared_load(word address, word bytes, word site)
{
    check_shared(address, bytes, site);
    return PNK_READ(volatile, address, bytes);
}

void pnk_shared_store(word address, word value, word bytes, word site)
{
    check_shared(address, bytes, site);
    PNK_WRITE(volatile, address, value, bytes);
}

static void accept_known_writes(void)
{
    for (const struct pnk_span *span = pnk_open_to_c; span->size; span++)
        memcpy(shadow + span->offset, (char *)pnk_base + span->offset, span->size);
}

void pnk_call(pnk_foreign *function, word in, word in_length, word out, word out_length, word site)
{
    if (in_length && !in_heap(in, in_length))
        pnk_undefined("the first (address, length) pair of this foreign call is not inside the heap", site);
    if (out_length && !in_heap(out, out_length))
        pnk_undefined("the second (address, length) pair of this foreign call is not inside the heap", site);
    compare_with_shadow(out - pnk_base, out_length, EARLIER_WRITE);

    pnk_site = last_call = site;
    function((unsigned char *)in, in_length, (unsigned char *)out, out_length);
    if (out_length)
        memcpy(shadow + (out - pnk_base), (void *)out, out_length);
    accept_known_writes();

    const char *what = "C wrote the heap outside the second buffer of this foreign call";
    word left = heap_size - window_start;
    compare_with_shadow(window_start, left < WINDOW ? left : WINDOW, heap_size <= WINDOW ? what : EARLIER_WRITE);
    window_start = left <= WINDOW ? 0 : window_start + WINDOW;
}

/* Between calls of Pancake the heap is C's to write. */
static void start_checking(void)
{
    if (!shadow)
        shadow = pnk_allocate(heap_size);
    memcpy(shadow, (void *)pnk_base, heap_size);
    last_call = 0;
}

static void finish_checking(void)
{
    if (last_call)
        compare_with_shadow(0, heap_size, EARLIER_WRITE);
    if (pnk_unwinding >= PNK_EXCEPTION)
        pnk_undefined("nothing handles this exception", pnk_site);
}

/* For a program that ends inside a foreign call, as by calling exit. */
__attribute__((destructor)) static void check_at_exit(void)
{
    if (shadow && !can_enter) {
        accept_known_writes();
        finish_checking();
    }
}
#else
static void start_checking(void) {}
static void finish_checking(void) {}
#endif

int pnk_enter(void)
{
    if (!can_enter)
        cml_err(REENTERED);
    if (pnk_unwinding)
        return 0;
    can_enter = 0;
    start_checking();
    return 1;
}

word pnk_leave(word result)
{
    finish_checking();
    can_enter = 1;
#ifdef __x86_64__
    result = (unsigned)result; /* as cake's x64 stub does */
#endif
    return pnk_unwinding ? PNK_OUT_OF_STACK : result;
}

word cml_main(void)
{
    word heap = (word)cml_heap, stack = (word)cml_stack, end = (word)cml_stackend;
    if (stack - heap < SMALLEST_PART || end - stack < SMALLEST_PART)
        stack = heap + (end - heap) / 2;
    word rounded = (stack - heap) & ~15ul, globals = 8 * pnk_global_words;

    pnk_base = heap;
    heap_size = rounded > globals ? rounded - globals : 0;
    pnk_stack_words = end - stack > STACK_BOOKKEEPING ? (end - heap - rounded - STACK_BOOKKEEPING) / 8 : 0;
    pnk_unwinding = 0;
    can_enter = 1;
    pnk_enter();
    pnk_start();
    return pnk_leave(0);
}

#if defined(PNK_CHECKED) && __STDC_HOSTED__
#include <stdio.h>
#include <stdlib.h>

unsigned char *pnk_allocate(word size)
{
    unsigned char *memory = malloc(size + 1);
    if (!memory)
        pnk_stop(pnk_files[0], 1, 1, "there is no memory for a copy of the heap");
    return memory;
}

void pnk_stop(const char *file, word line, word column, const char *what)
{
    fflush(NULL);
    fprintf(stderr, "%s:%lu:%lu: error: undefined in Pancake: %s [undefined]\n", file, line, column, what);
    const struct pnk_note *note = pnk_notes;
    while (note->first_line > line)
        note++;
    if (note->text)
        fprintf(stderr, "%s\n", note->text);
    _Exit(125);
}
#endif
