unsigned f(unsigned char n, unsigned m) { return (n + 1u) ^ (m + 1); }

/* The pass:
 function f(n, m)
-  return (u32((n + 1)) ^ u32((m + 1)))
-  return 0
+  return ((n + 1) ^ u32((m + 1)))
*/
