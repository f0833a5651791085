// After: tidy
long f(long *p, long n) {
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            if (p[j] == i) goto found;
    n = 0;
found:
    if (n > 9) n = *p;
    return n;
}

/* The pass:
 function f(p, n)
   i = 0
-  loop loop
-    if (i >= n)
-      n = 0
-      exit loop
+  if (i >= n)
+    n = 0
+  else
     j = 0
-    loop loop.2
+    loop loop
       if (j >= n)
-        exit loop.2
+        i = (i + 1)
+        if (i >= n)
+          n = 0
+          exit loop
+        j = 0
+        continue loop
       if (load64((p + (j * 8))) == i)
         exit loop
       j = (j + 1)
-    i = (i + 1)
   if (n > 9)
     n = load64(p)
   return n
*/
