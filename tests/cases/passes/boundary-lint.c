int f(int n) { return n * 1.5L; }

/* The pass:
+warning: 'f' stays in C: it uses the type 'long double'
*/
