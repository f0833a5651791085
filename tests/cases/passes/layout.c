#include <c2pnk.h>
extern long outside;
PNK_HEAP(48) static long pinned;
static long table[4];
void f(long n) { table[n] = outside + pinned; }

/* The pass:
+40: address outside
+48: object pinned
+56: object table
*/
