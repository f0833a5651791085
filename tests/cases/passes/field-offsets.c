struct pair { long a, b; };
void f(struct pair *to, struct pair *from) { *to = *from; }

/* The pass:
 function f(to, from)
-  store64 to, load64(from)
-  store64 (to + 8), load64((from + 8))
+  store64 (to + PAIR_A), load64((from + PAIR_A))
+  store64 (to + PAIR_B), load64((from + PAIR_B))
   return
*/
