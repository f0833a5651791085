void use(long);
void f(long n) { long limit = n * 3; for (long i = 0; i < limit; i++) use(i); }

/* The pass:
 function f(n)
   limit = (n * 3)
   i = 0
+  store64 &saved, limit
   loop loop
     if (i >= limit)
       exit loop
+    store64 &saved.2, i
     foreign use i
+    limit = load64(&saved)
+    i = load64(&saved.2)
     i = (i + 1)
   return
*/
