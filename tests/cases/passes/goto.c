void use(int);
void f(int n) { again: if (n > 9) goto out; use(n++); goto again; out: use(0); }

/* The pass:
 function f(n)
-  mark again
-  if (n > 9)
-    goto out
-  old_n = n
-  n = i32((old_n + 1))
-  invoke use old_n
-  goto again
-  mark out
+  block out
+    loop again
+      if (n > 9)
+        exit out
+      old_n = n
+      n = i32((old_n + 1))
+      invoke use old_n
+      continue again
+      exit again
   invoke use 0
   return
*/
