// After: tidy
static int is_full(long n) { return n > 9; }
void use(long);
void f(long n) { if (is_full(n)) use(n); }

/* The pass:
 function f(n)
-  is_full = call is_full n
-  if is_full
+  if is_full(n)
     foreign use n
   return
*/
