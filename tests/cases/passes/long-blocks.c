#define FIVE(x) x x x x x
long f(long n) { FIVE(FIVE(FIVE(n *= 7;))) return n; }

/* The pass:
-f: 127 statements
+f: 5 statements
+f_from_line_2: 61 statements
+f_from_line_2: 61 statements
+f_from_line_2: 6 statements
 c2pnk_f: 3 statements
*/
