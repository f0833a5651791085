#include <c2pnk.h>
PNK_FROZEN static long limit;
void use(long);
void init(void) { use(limit); }
void notified(unsigned ch) { use(limit); }

/* The pass:
 function init()
-  foreign use frozen load64(&limit)
+  foreign use load64(&limit)
   return
*/
