// After: tidy
unsigned long start, end;
void main(void)
{
    for (unsigned long line = start, last = end; line < last; line++)
        __asm__ volatile("dc cvac, %0" : : "r"(line << 6));
}

/* The pass:
 function main()
   line = load64(&start)
   last = load64(&end)
-  loop loop
-    if (line >=+ last)
-      exit loop
-    operand = (line << 6)
-    foreign dc_cvac operand
-    line = (line + 1)
+  foreign dc_cvac_each line, last
   return
*/
