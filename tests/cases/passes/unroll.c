void use(long);
void f(void) { for (long i = 0; i < 2; i++) use(i); }

/* The pass:
 function f()
   i = 0
-  loop loop
-    if (i >= 2)
-      exit loop
+  block loop
     foreign use i
     i = (i + 1)
+    foreign use i
+    i = (i + 1)
+    exit loop
   return
*/
