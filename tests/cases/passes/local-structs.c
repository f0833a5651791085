struct pair { long a, b; };
static void fill(struct pair *p) { p->b = 1; }
long f(long n) { if (n) { struct pair pair = { 0 }; fill(&pair); n = pair.b; } return n; }

/* The pass:
 function f(n)
   if n
-    store64 &pair, 0
-    store64 (&pair + 8), 0
-    store64 (&pair + PAIR_A), 0
-    call fill &pair
-    n = load64((&pair + PAIR_B))
+    pair = &pair
+    store64 pair, 0
+    store64 (pair + 8), 0
+    call fill pair
+    n = load64((pair + PAIR_B))
   return n
   return 0
*/
