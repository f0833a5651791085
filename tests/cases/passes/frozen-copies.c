// After: inline thaw settled
static long limit;
void use(long);
void init(void) { limit = 8; }
void notified(unsigned ch) { use(limit * 3); }

/* The pass:
 function c2pnk_init()
   store64 &limit, 8
+  store64 &limit_derived, (load64(&limit) * 3)
   return
 function c2pnk_notified(ch)
   ch.2 = ch
-  foreign use (frozen load64(&limit) * 3)
+  foreign use frozen load64(&limit_derived)
   return
*/
