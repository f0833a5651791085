// After: clean-up
long word;
void main(void)
{
    register long first __asm__("x0") = word, number __asm__("x7") = 5;
    __asm__ volatile("svc 0" : "+r"(first) : "r"(number));
}

/* The pass:
 function main()
   first = read64 &word
-  foreign system_call first, 5
+  foreign system_call first
   return
*/
