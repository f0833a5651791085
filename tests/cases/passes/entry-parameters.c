// After: inline clean-up
void use(long);
void f(long unused, long n) { use(n); }

/* The pass:
-function c2pnk_f(unused, n)
+function c2pnk_f(n)
   foreign use n
   return
*/
