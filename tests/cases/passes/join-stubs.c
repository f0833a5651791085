void main(void) { __asm__ volatile("dsb sy"); __asm__ volatile("isb"); }

/* The pass:
 function main()
-  foreign dsb_sy
-  foreign isb
+  foreign dsb_sy_isb
   return
*/
