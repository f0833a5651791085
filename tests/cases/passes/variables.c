long read_status(void);
void use(long);
void f(void) { use(read_status()); use(read_status()); }

/* The pass:
 function f()
-  read_status = foreign read_status
-  foreign use read_status
-  read_status.2 = foreign read_status
-  foreign use read_status.2
+  status = foreign read_status
+  foreign use status
+  status = foreign read_status
+  foreign use status
   return
*/
