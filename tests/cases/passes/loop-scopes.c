long f(long n) { long early = n * 3; n += early; while (n < 99) n *= 2; return n; }

/* The pass:
 function f(n)
-  early = (n * 3)
-  n = (n + early)
+  block scope
+    early = (n * 3)
+    n = (n + early)
   loop loop
     if (n >= 99)
       exit loop
     n = (n * 2)
   return n
   return 0
*/
