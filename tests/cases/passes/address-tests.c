static long own;
void f(long *p, int n) { *(n ? p : &own) = 1; }

/* The pass:
+remark: this address may be in C memory or on the heap, in 'own', and so must be tested at run time
*/
