// After: scalars
struct pair { long a, b; };
extern struct pair last;
static void publish(struct pair pair) { last = pair; }
void f(long n) { struct pair pair = { n, 1 }; publish(pair); }

/* The pass:
 function publish(pair_in)
-  pair_a = load64(pair_in)
-  pair_b = load64((pair_in + 8))
-  store64 &last, pair_a
-  store64 (&last + 8), pair_b
+  store64 &last, load64(pair_in)
+  store64 (&last + 8), load64((pair_in + 8))
   return
*/
