/* Annotations that steer c2pnk. Under any other compiler they vanish. Write each before its declaration. */
#ifndef C2PNK_H
#define C2PNK_H

#ifdef __C2PNK__
#define C2PNK_NOTE(text) __attribute__((annotate("c2pnk " text)))
#define PNK_HEAP(offset) __attribute__((annotate("c2pnk heap", (long long)(offset))))
/* In GNU's form, it would make clang read an expression statement as a declaration. */
#define PNK_SPEC(text) [[clang::annotate("c2pnk spec " text " c2pnk end")]]

/* A function's contract is kept as it was written, and with its macros expanded. */
#define C2PNK_EXPANDED(...) #__VA_ARGS__
#define PNK_REQUIRES(...) C2PNK_NOTE("requires " #__VA_ARGS__ " c2pnk means " C2PNK_EXPANDED(__VA_ARGS__))
#define PNK_ENSURES(...) C2PNK_NOTE("ensures " #__VA_ARGS__ " c2pnk means " C2PNK_EXPANDED(__VA_ARGS__))
#define PNK_RESULT c2pnk_result
#define PNK_ASSERT(...) C2PNK_CLAUSE("assert " #__VA_ARGS__, __VA_ARGS__)
#define PNK_INVARIANT(...) C2PNK_CLAUSE("invariant " #__VA_ARGS__, __VA_ARGS__)
#define PNK_REGION(bytes) __attribute__((annotate("c2pnk region", (long long)(bytes))))

#ifdef C2PNK_CONTRACTS /* only while `prove` reads them */
void c2pnk_begin(const char *text), c2pnk_end(void), c2pnk_holds(_Bool condition);
#define C2PNK_CHECKING __attribute__((used)) static
#define C2PNK_BEGIN(text) c2pnk_begin(text)
#define C2PNK_END() c2pnk_end()
#define C2PNK_CLAUSE(text, ...) (c2pnk_begin(text), c2pnk_holds((__VA_ARGS__) ? 1 : 0))
#else
#define C2PNK_CHECKING __attribute__((unused)) static
#define C2PNK_BEGIN(text) C2PNK_CLAUSE("old", 1)
#define C2PNK_END()
#define C2PNK_CLAUSE(text, ...) ((void)sizeof("c2pnk clause " text), (void)sizeof(!!(__VA_ARGS__)))
#endif
#else
#define PNK_REQUIRES(...)
#define PNK_ENSURES(...)
#define PNK_ASSERT(...) ((void)0)
#define PNK_INVARIANT(...) ((void)0)
#define PNK_REGION(bytes)
#define C2PNK_NOTE(text)
#define PNK_HEAP(offset)
#define PNK_SPEC(text)
#endif

#define PNK_SHARED C2PNK_NOTE("shared")
#define PNK_FFI C2PNK_NOTE("ffi")
#define PNK_EXPORT C2PNK_NOTE("export")

/* Define C2PNK_NO_PROMISES to see what a component costs without them. */
#ifdef C2PNK_NO_PROMISES
#define PNK_FROZEN
#define PNK_POW2
#else
#define PNK_FROZEN C2PNK_NOTE("frozen")
#define PNK_POW2 C2PNK_NOTE("pow2")
#endif

#endif
