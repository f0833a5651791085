extern unsigned char count;
void use(long);
void f(long i) { while (i < count) { if (++i & 1) continue; use(i); } }

/* The pass:
 function f(i)
+  count = read8 &count
   loop loop
-    count = read8 &count
     if (i >= count)
       exit loop
     loop continue
       i = (i + 1)
       if (i & 1)
         exit continue
       foreign use i
       exit continue
+    count = read8 &count
   return
*/
