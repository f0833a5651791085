long f(long n) { long chosen; if (n) chosen = 1; else chosen = 2; return chosen; }

/* The pass:
 function f(n)
+  chosen = 0
   if n
     chosen = 1
   else
     chosen = 2
   return chosen
   return 0
*/
