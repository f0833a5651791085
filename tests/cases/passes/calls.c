long outside(long);
static long one(void) { return 1; }
long f(void) { long (*p)(void) = one; return outside(p()); }

/* The pass:
 function f()
   p = &one
-  p.2 = invoke p
-  outside = invoke outside p.2
+  callee = p
+  if (callee == &one)
+    p.2 = call one
+  else
+    foreign invalid_call
+  outside = foreign outside p.2
   return outside
   return 0
*/
