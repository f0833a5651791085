void later(int (*)(int));
static int twice(int n) { return n * 2; }
void init(void) { later(twice); }

/* The pass:
+entered: ['init', 'twice']
+kept: ['twice']
*/
