// After: name-loads clean-up
struct queue { unsigned long tail, slots[]; };
void f(struct queue *q, unsigned char at) { q->slots[at] = 1; q->tail++; }

/* The pass:
 function f(q, at)
+  tail = load64(q)
   store64 ((q + (at << 3)) + 8), 1
-  tail = load64(q)
   store64 q, (tail + 1)
   return
*/
