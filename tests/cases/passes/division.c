unsigned f(unsigned char n) { return n / 10u; }
long g(long n, long d) { return n / d; }

/* The pass:
 function f(n)
-  return (n /+ 10)
+  return ((n * 410) >>> 12)
   return 0
 function g(n, d)
-  return (n / d)
+  quotient = routine divide_signed n, d
+  return quotient
   return 0
*/
