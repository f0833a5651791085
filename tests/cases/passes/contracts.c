#include <c2pnk.h>
long f(long x) { PNK_ASSERT(x < 9); return x + 1; }

/* The pass:
 function f(x)
-  // assert x < 9
   return (x + 1)
   return 0
*/
