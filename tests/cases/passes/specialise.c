// After: found-promises inline settled
__attribute__((section(".settings"))) struct { long count, *queue; } config;
static long sizes[2];
void init(void) { sizes[0] = 8, sizes[1] = 8 * config.count; }
void notified(void) { for (long i = 0; i < config.count; i++) config.queue[i] = sizes[i]; }

/* The pass:
 function c2pnk_init()
+  differs = bulk memcmp &config, &config_expected, 16
+  if differs
+    foreign wrong_configuration
   store64 &sizes, 8
-  store64 (&sizes + 8), (frozen load64((&config + CONFIG_COUNT)) * 8)
+  store64 (&sizes + 8), 16
+  differs.2 = bulk memcmp &config, &config_expected, 16
+  if differs.2
+    foreign wrong_configuration
+  if (load64(&sizes) != 8)
+    foreign wrong_start
+  if (load64((&sizes + 8)) != 16)
+    foreign wrong_start
   return
 function c2pnk_notified()
-  i = 0
-  loop loop
-    if (i >= frozen load64((&config + CONFIG_COUNT)))
-      exit loop
-    store64 (frozen load64((&config + CONFIG_QUEUE)) + (i * 8)), frozen load64((&sizes + (i * 8)))
-    i = (i + 1)
+  store64 538972160, 8
+  store64 538972168, 16
   return
*/
