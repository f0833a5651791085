void use(long);
long f(long n) { long waits = n * 3; while (n--) use(0); return waits; }

/* The pass:
 function f(n)
-  waits = (n * 3)
+  store64 &waits, (n * 3)
   loop loop
     old_n = n
     n = (old_n - 1)
     if (old_n == 0)
       exit loop
     foreign use 0
-  return waits
+  return load64(&waits)
   return 0
*/
