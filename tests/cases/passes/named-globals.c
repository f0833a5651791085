static long count, table[2];
void f(long n) { table[n] = ++count; }

/* The pass:
 function f(n)
-  count = (load64(&count) + 1)
-  store64 &count, count
+  count = (count.2 + 1)
+  count.2 = count
   store64 (&table + (n * 8)), count
   return
*/
