void use(long);
void f(long n) { long failed; if (n > 5) failed = 1; else failed = 0; if (failed) use(n); }

/* The pass:
 function f(n)
   if (n > 5)
     failed = 1
+    foreign use n
   else
     failed = 0
-  if failed
-    foreign use n
   return
*/
