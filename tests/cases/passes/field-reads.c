// After: field-offsets
struct regs { signed char trim; long base; };
extern struct regs *regs, saved;
long f(void) { regs->base = saved.base; return regs->trim * 2; }

/* The pass:
 function f()
+  base = read64 (&saved + REGS_BASE)
   regs = read64 &regs
-  base = read64 (&saved + REGS_BASE)
   store64 (regs + REGS_BASE), base
   regs.2 = read64 &regs
   trim = read8 (regs.2 + REGS_TRIM)
-  return i32((i8(trim) * 2))
+  trim.2 = i8(trim)
+  return i32((trim.2 * 2))
   return 0
*/
