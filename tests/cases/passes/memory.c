static int own[4];
long f(int *shared, long n) { return own[n] + *shared; }

/* The pass:
 function f(shared, n)
-  return i32((i32(load32((&own + (n * 4)))) + i32(load32(shared))))
+  own = routine load32 (&own + (n * 4))
+  shared_value = read32 shared
+  return i32((i32(own) + i32(shared_value)))
   return 0
*/
