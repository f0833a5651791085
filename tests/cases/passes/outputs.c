void init(void) {}

/* The pass:
+unit.pnk
+unit_layout.h
+unit_glue.c
+unit.report.json
*/
