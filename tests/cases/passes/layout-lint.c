#include <c2pnk.h>
PNK_HEAP(64) static long first[2];
PNK_HEAP(72) static long second;

/* The pass:
+error: 'second' (bytes 72 to 79) overlaps 'first' (bytes 64 to 79)
*/
