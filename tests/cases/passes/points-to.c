void lend(long **);
static long lent, *holder = &lent, kept;
void f(void) { kept++; lend(&holder); }

/* The pass:
+holder: its address reaches the foreign call lend
+lent: 'holder', which C can reach, points at it
*/
