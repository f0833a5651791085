static long twice(long n) { return n + n; }
void use(long);
void notified(unsigned ch) { use(twice(ch)); }

/* The pass:
-function twice(n)
-  return (n + n)
-  return 0
-function notified(ch)
-  twice = call twice ch
+function c2pnk_notified(ch)
+  ch.2 = ch
+  n = ch.2
+  twice = (n + n)
   foreign use twice
   return
-function c2pnk_notified(ch)
-  call notified ch
-  return
*/
