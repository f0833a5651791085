long f(long n, long d) { long named = n + 1; (void)__builtin_clzl(d); return n; }

/* The pass:
 function f(n, d)
   named = (n + 1)
-  clz = routine clz d
   return n
   return 0
*/
