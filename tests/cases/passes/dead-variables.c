void use(long);
void f(long once, long n) { use(once); while (n--) use(n); }

/* The pass:
 function f(once, n)
   foreign use once
+  once = 0
   loop loop
     old_n = n
     n = (old_n - 1)
     if (old_n == 0)
       exit loop
     foreign use n
+    once = 0
   return
*/
