/* What the stand-in's generated C uses. It needs no header, so that it builds for bare metal.
 * A `site` is a place in the Pancake: the index of its file << 48 | line << 16 | column. */
typedef unsigned long word;
typedef void pnk_foreign(unsigned char *, long, unsigned char *, long);

/* Why every function is returning early. The first is also what an export then returns, as with cake. */
enum { PNK_OUT_OF_STACK = 2, PNK_EXCEPTION };

extern word pnk_base, pnk_stack_words, pnk_unwinding, pnk_site;
extern word (*pnk_next)(void);

/* Defined by the generated C. */
extern const char *const pnk_files[];
extern const struct pnk_note { word first_line; const char *text; } pnk_notes[]; /* from the last line to line 0 */
extern const struct pnk_span { word offset, size; } pnk_open_to_c[]; /* ends with size 0 */
extern const word pnk_global_words;
void pnk_start(void);

int pnk_enter(void);
word pnk_leave(word result);

static inline word pnk_rotate(word value, int count)
{
    return value >> count | value << (-count & 63);
}

static inline int pnk_push(word words)
{
    if (pnk_stack_words < words) {
        pnk_unwinding = PNK_OUT_OF_STACK;
        return 0;
    }
    pnk_stack_words -= words;
    return 1;
}

static inline word pnk_raise(word exception, word site)
{
    pnk_unwinding = exception;
    pnk_site = site;
    return 0;
}

/* The trampoline: runs the tail calls that a function left pending. */
static inline word pnk_settle(word result)
{
    while (pnk_next) {
        word (*next)(void) = pnk_next;
        pnk_next = 0;
        result = next();
    }
    return result;
}

#define PNK_READ(qualifier, address, bytes)                     \
    ((bytes) == 8   ? *(qualifier word *)(address)              \
     : (bytes) == 4 ? *(qualifier unsigned *)(address)          \
     : (bytes) == 2 ? *(qualifier unsigned short *)(address)    \
                    : *(qualifier unsigned char *)(address))

#define PNK_WRITE(qualifier, address, value, bytes)                                 \
    ((bytes) == 8   ? (void)(*(qualifier word *)(address) = (value))                \
     : (bytes) == 4 ? (void)(*(qualifier unsigned *)(address) = (value))            \
     : (bytes) == 2 ? (void)(*(qualifier unsigned short *)(address) = (value))      \
                    : (void)(*(qualifier unsigned char *)(address) = (value)))

#ifdef PNK_CHECKED
word pnk_load(word address, word bytes, word site);
void pnk_store(word address, word value, word bytes, word site);
word pnk_shared_load(word address, word bytes, word site);
void pnk_shared_store(word address, word value, word bytes, word site);
void pnk_call(pnk_foreign *function, word in, word in_length, word out, word out_length, word site);
word pnk_undefined(const char *what, word site);
#else
#define pnk_load(address, bytes, site) PNK_READ(, address, bytes)
#define pnk_store(address, value, bytes, site) PNK_WRITE(, address, value, bytes)
#define pnk_shared_load(address, bytes, site) PNK_READ(volatile, address, bytes)
#define pnk_shared_store(address, value, bytes, site) PNK_WRITE(volatile, address, value, bytes)
#define pnk_call(function, in, in_length, out, out_length, site) \
    function((unsigned char *)(in), in_length, (unsigned char *)(out), out_length)
#define pnk_undefined(what, site) 0ul
#endif
