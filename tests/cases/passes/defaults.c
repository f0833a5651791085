// After: inline clean-up jump-threading
int notified(int a, int b)
{
    int same;
    if (a != 1) same = 0; else if (b != 2) same = 0; else same = 1;
    return same + a;
}

/* The pass:
 function c2pnk_notified(a, b)
+  same = 0
   if (a != 1)
-    same = 0
   else
     if (b != 2)
-      same = 0
     else
       same = 1
   result = i32((same + a))
   store64 &mailbox, result
   return
*/
