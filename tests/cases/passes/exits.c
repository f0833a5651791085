long f(long n) { for (;;) for (;;) if (++n > 9) goto out; out: return n; }

/* The pass:
 function f(n)
-  block out
+  loop out
+    leave_out = 0
     loop loop
       loop loop.2
         n = (n + 1)
         if (n > 9)
-          exit out
+          leave_out = 1
+          exit loop.2
+      if leave_out
+        exit loop
+    if leave_out
+      exit out
   return n
   return 0
*/
