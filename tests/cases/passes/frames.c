static long f(long n, long *up) { long own = n; return n ? f(n - 1, &own) : *up; }
long g(long n) { return f(n, &n); }

/* The pass:
 function f(n, up)
-  store64 &own, n
+  frame = (&frames + frames_used)
+  frames_used = (frames_used + F_FRAME_SIZE)
+  if (frames_used >+ 262144)
+    foreign frames_full
+  store64 (frame + F_OWN), n
   if n
-    choice = call f (n - 1), &own
+    choice = call f (n - 1), (frame + F_OWN)
   else
     choice = load64(up)
+  frames_used = (frames_used - F_FRAME_SIZE)
   return choice
+  frames_used = (frames_used - F_FRAME_SIZE)
   return 0
*/
