void *memset(void *, int, unsigned long);
static char own[64];
void f(char *p) { memset(p, 0, 64); memset(own, 0, 64); }

/* The pass:
 function f(p)
-  bulk memset p, 0, 64
-  bulk memset &own, 0, 64
+  foreign memset p, 0, 64
+  routine memset_heap &own, 0, 64
   return
*/
