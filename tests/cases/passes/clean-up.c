// After: name-loads
long f(long *p) { long step = 2; return *p * step + *p; }

/* The pass:
 function f(p)
-  step = 2
   p_value = load64(p)
-  p_value.2 = load64(p)
-  return ((p_value * step) + p_value.2)
-  return 0
+  return ((p_value << 1) + p_value)
*/
