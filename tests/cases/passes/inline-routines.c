static char own[64];
extern char outside[64];
char notified(unsigned ch) { __builtin_memcpy(own, outside, ch); return own[ch & 63]; }

/* The pass:
 function notified(ch)
-  routine memcpy_heap_shared &own, &outside, ch
+  inline routine memcpy_heap_shared &own, &outside, ch
   return load8((&own + (ch & 63)))
   return 0
*/
