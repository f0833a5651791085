// Whole
long *device, count;
void init(void) {}
void notified(void) { *device = count++; }

/* The pass:
-device: []
+device: ['frozen']
 count: []
*/
