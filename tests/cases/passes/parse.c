int f(short *p, int n) { return p[n] > 0 && n; }

/* The pass:
+function f(p, n)
+  return ((i16(load16((p + index((n * 2))))) > 0) && n)
+  return 0
*/
