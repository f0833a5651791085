static long limit, count;
void init(void) { limit = 8; }
void notified(unsigned ch) { count += limit; }

/* The pass:
 function notified(ch)
-  store64 &count, (load64(&count) + load64(&limit))
+  store64 &count, (load64(&count) + frozen load64(&limit))
   return
*/
