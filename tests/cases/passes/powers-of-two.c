unsigned long f(unsigned long n, int k) { return n % (1ul << k) + n % k; }

/* The pass:
 function f(n, k)
-  return ((n %+ (1 << k)) + (n %+ k))
+  return ((n & ((1 << k) - 1)) + (n %+ k))
   return 0
*/
