static long own;
void f(long *p, int n) { *(n ? p : &own) = 1; }

/* The pass:
+remark: this address may be on the heap or in C memory, so it is tested at run time
*/
