void use(long);
void f(long n) { long next = n + 1, rare = n * 3; if (next > 9) use(rare); }

/* The pass:
 function f(n)
-  next = (n + 1)
-  rare = (n * 3)
-  if (next > 9)
-    foreign use rare
+  if ((n + 1) > 9)
+    foreign use (n * 3)
   return
*/
