void use(long);
void f(long a, long b) { if (a >= 3 && a <= 9) use(1); if (a && b) use(2); }

/* The pass:
 function f(a, b)
-  if ((a >= 3) && (a <= 9))
+  if ((a + -3) <=+ 6)
     foreign use 1
-  if (a && b)
-    foreign use 2
+  if (a != 0)
+    if (b != 0)
+      foreign use 2
   return
*/
