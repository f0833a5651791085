static long pair[2];
void f(long n) { pair[0] = n; pair[1] = 2; }

/* The pass:
 fun f(1 n) {
-    st @base + PAIR, n;
-    st @base + PAIR + 8, 2;
+    st @base + PAIR, < n, 2 >;
     return 0;
 }
 export fun c2pnk_f(1 n) {
     f(n);
     return 0;
 }
*/
