unsigned long f(unsigned long n) { return __builtin_parityl(n); }

/* The pass:
 function f(n)
-  parity = routine parity n
+  parity = call parity n
   return i32(parity)
   return 0
+function popcount(x)
+  x = (x - ((x >>> 1) & 6148914691236517205))
+  x = ((x & 3689348814741910323) + ((x >>> 2) & 3689348814741910323))
+  return ((((x + (x >>> 4)) & 1085102592571150095) * 72340172838076673) >>> 56)
+function parity(x)
+  bits = call popcount x
+  return (bits & 1)
*/
