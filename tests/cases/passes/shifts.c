long f(long n, int count) { return (n << count) + (n << 2); }

/* The pass:
 function f(n, count)
-  return ((n << count) + (n << 2))
+  shifted = routine shift_left n, count
+  return (shifted + (n << 2))
   return 0
*/
