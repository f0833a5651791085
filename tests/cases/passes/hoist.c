// After: name-loads
static long step[1];
long f(long n) { step[0] = n; while (n < 99) n += step[0]; return n; }

/* The pass:
 function f(n)
   store64 &step, n
+  step = load64(&step)
   loop loop
     if (n >= 99)
       exit loop
-    step = load64(&step)
-    n = (n + step)
+    step.2 = step
+    n = (n + step.2)
   return n
   return 0
*/
