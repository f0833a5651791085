_Noreturn void halt(void);
void use(long);
void f(long n) { if (n) { halt(); use(1); } use(2); }

/* The pass:
 function f(n)
   if n
     foreign halt
-    foreign use 1
+    return
   foreign use 2
   return
*/
