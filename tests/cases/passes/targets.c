static struct { long a, b; } table[4];
void f(long *p, long n) { table[n].b = *p; }

/* The pass:
-b: 
-p_value:
+b: table+8+16n
+p_value: outside
*/
