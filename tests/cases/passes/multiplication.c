long f(long n) { return n * 24 + n * 7; }

/* The pass:
 function f(n)
-  return ((n * 24) + (n * 7))
+  return ((((n << 1) + n) << 3) + (n * 7))
   return 0
*/
