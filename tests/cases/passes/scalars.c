struct pair { long a, b; };
long f(long n) { struct pair p = { n, 2 }; return p.a + p.b; }

/* The pass:
 function f(n)
-  store64 (&p + PAIR_A), n
-  store64 (&p + PAIR_B), 2
-  return (load64((&p + PAIR_A)) + load64((&p + PAIR_B)))
+  p_a = n
+  p_b = 2
+  return (p_a + p_b)
   return 0
*/
