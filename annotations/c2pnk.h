/* Annotations that steer c2pnk. Under any other compiler they vanish. Write each before its declaration. */
#ifndef C2PNK_H
#define C2PNK_H

#ifdef __C2PNK__
#define C2PNK_NOTE(text) __attribute__((annotate("c2pnk " text)))
#define PNK_HEAP(offset) __attribute__((annotate("c2pnk heap", (long long)(offset))))
/* In GNU's form, it would make clang read an expression statement as a declaration. */
#define PNK_SPEC(text) [[clang::annotate("c2pnk spec " text " c2pnk end")]]
#else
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
