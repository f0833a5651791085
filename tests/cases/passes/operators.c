// After: clean-up
long notified(long tail, long head, unsigned long x) { return (tail - head == 512) + (int)(x >> 11) + (x << 6 >> 6); }

/* The pass:
 function notified(tail, head, x)
-  return (i32((((tail - head) == 512) + (x >>> 11))) + ((x << 6) >>> 6))
+  return (i32(((tail == (head + 512)) + (x >>> 11))) + (x & 288230376151711743))
*/
