#include <c2pnk.h>
PNK_POW2 static unsigned long size = 8;
unsigned long f(void) { return size; }

/* The pass:
 function f()
+  promised = load64(&size)
+  if ((promised == 0) || ((promised & (promised - 1)) != 0))
+    foreign broken_pow2
   return pow2 load64(&size)
   return 0
*/
