static inline void hint(const int n) { __asm__("hint %0" : : "i"(n)); }
void f(void) { hint(3); }

/* The pass:
-function hint(n)
-  operand = n
-  foreign hint operand
+function f()
+  block return
+    foreign hint
+    exit return
   return
-function f()
-  call hint 3
-  return
*/
