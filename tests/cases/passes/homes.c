void lend(long *);
static long lent, kept;
void f(void) { kept++; lend(&lent); }

/* The pass:
+lent: C
+kept: heap
*/
