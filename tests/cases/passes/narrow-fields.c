static struct { unsigned short head, tail; } ring;
void f(long n) { ring.tail = n; }

/* The pass:
 function f(n)
-  store16 (&ring + RING_TAIL), u16(n)
+  store64 &ring, ((load64(&ring) & -4294901761) | (u16(n) << 16))
   return
*/
