static long a[2], b[2];
void f(long n) { a[1] = n; b[1] = n; }

/* The pass:
 function f(n)
-  store64 (&a + 8), n
-  store64 (&b + 8), n
+  heap = &base
+  store64 ((heap + a) + 8), n
+  store64 ((heap + b) + 8), n
   return
*/
