long f(long *p) { return p[0] + p[1]; }

/* The pass:
 function f(p)
-  return (load64(p) + load64((p + 8)))
+  p_value = load64(p)
+  p_value.2 = load64((p + 8))
+  return (p_value + p_value.2)
   return 0
*/
