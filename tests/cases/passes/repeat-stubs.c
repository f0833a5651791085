// After: tidy
unsigned long start, end;
void main(void)
{
    for (unsigned long line = start >> 6, last = end >> 6; line < last; line++)
        __asm__ volatile("dc cvac, %0" : : "r"(line << 6));
}

/* The pass:
 function main()
   line = (load64(&start) >>> 6)
   last = (load64(&end) >>> 6)
-  loop loop
-    if (line >=+ last)
-      exit loop
-    operand = (line << 6)
-    foreign dc_cvac operand
-    line = (line + 1)
+  foreign dc_cvac_each (line << 6), (last << 6)
   return
*/
