long f(long *p) {
    ++*p;
    return *p + 1;
}

/* The pass:
-Read at None
+Read at 2
 Store at 2
-Read at None
+Read at 3
 Return at 3
-Return at None
-Call at None
-Store at None
-Return at None
+Return at 3
+Call at 1
+Store at 1
+Return at 1
*/
