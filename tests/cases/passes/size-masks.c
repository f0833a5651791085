// After: masks
unsigned long f(unsigned long n) { unsigned long size = n * 2; while (n < 99) n += n & (size + -1); return n; }

/* The pass:
 function f(n)
-  size = (n * 2)
+  size_mask = ((n * 2) + -1)
   loop loop
     if (n >=+ 99)
       exit loop
-    n = (n + (n & (size + -1)))
+    n = (n + (n & size_mask))
   return n
*/
