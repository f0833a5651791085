static long own[2];
void f(long n) { long *p = own; if (n) p = 0; *p = 1; }

/* The pass:
 function f(n)
-  p = &own
+  p = routine as_address &own
   if n
-    p = 0
+    p = routine as_address 0
   store64 p, 1
   return
*/
