long f(long *p, long n) { while (n < *p) n++; return n; }

/* The pass:
+fun f(1 p, 1 n) {
+    while true {
+        var p_value = 0;
+        !ldw p_value, p;
+        if n >= p_value {
+            break;
+        }
+        n = n + 1;
+    }
+    return n;
+    return 0;
+}
+export fun c2pnk_f(1 p, 1 n) {
+    var result = f(p, n);
+    st @base + MAILBOX, result;
+    return 0;
+}
*/
