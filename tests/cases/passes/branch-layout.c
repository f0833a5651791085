void use(long);
void f(long n) { if (n == 0) use(1); else use(2); }

/* The pass:
 function f(n)
-  if (n == 0)
+  if (n != 0)
+    foreign use 2
+    return
+  else
     foreign use 1
-  else
-    foreign use 2
-  return
+    return
*/
