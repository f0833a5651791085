long f(long n, long k) { while (n < 99) n = n * (k ^ 5); return n; }

/* The pass:
 function f(n, k)
   loop loop
     if (n >= 99)
       exit loop
-    n = (n * (k ^ 5))
+    k_part = (k ^ 5)
+    n_part = (n * k_part)
+    n = n_part
   return n
   return 0
*/
