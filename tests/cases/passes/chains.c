void use(long);
void f(long n) { if (n == 1) use(5); else if (n == 2) use(7); else use(9); }

/* The pass:
 function f(n)
   if (n == 1)
     foreign use 5
+    return
+  if (n == 2)
+    foreign use 7
   else
-    if (n == 2)
-      foreign use 7
-    else
-      foreign use 9
+    foreign use 9
   return
*/
