void use(int);
void f(int n) { do { if (n) break; use(1); } while (0); use(2); }

/* The pass:
 function f(n)
-  block loop
-    if n
-      exit loop
-    invoke use 1
+  if n
+    invoke use 2
+    return
+  invoke use 1
   invoke use 2
   return
*/
