void drop(int);
void notified(int a, int b)
{
    if (a > 9) { drop(a); return; }
    if (b > 9) { drop(a); return; }
    drop(0);
}

/* The pass:
 function notified(a, b)
-  if (a > 9)
-    foreign drop a
-    return
-  if (b > 9)
-    foreign drop a
-    return
-  foreign drop 0
+  if (a <= 9)
+    if (b <= 9)
+      foreign drop 0
+      return
+  foreign drop a
   return
*/
