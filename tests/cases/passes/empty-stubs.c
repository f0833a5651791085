void main(void) { __asm__ volatile("" ::: "memory"); }

/* The pass:
 function main()
-  foreign compiler_barrier
+  barrier
   return
*/
