long f(long n) { long sum = 0; for (long i = 0; i < n; i++) sum += i * 24; return sum; }

/* The pass:
 function f(n)
   sum = 0
   i = 0
+  i_offset = (i * 24)
   loop loop
     if (i >= n)
       exit loop
-    sum = (sum + (i * 24))
+    sum = (sum + i_offset)
     i = (i + 1)
+    i_offset = (i_offset + 24)
   return sum
   return 0
*/
