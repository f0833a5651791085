void use(long);
void f(long n) { if (n >= 3) if (n <= 9) use(n); }

/* The pass:
 function f(n)
-  if (n >= 3)
-    if (n <= 9)
-      foreign use n
+  if ((n + -3) <=+ 6)
+    foreign use n
   return
*/
