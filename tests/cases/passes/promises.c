#include <c2pnk.h>
PNK_FROZEN static long limit;
void init(void) { limit = 8; }
void notified(unsigned ch) { limit++; }

/* The pass:
+error: broken promise: 'limit' is PNK_FROZEN, but is written after init, in notified
*/
