// After: found-promises inline specialise
__attribute__((section(".settings"))) struct { long count, *queue; } config;
void notified(long i) { config.queue[1] = config.queue[i]; }

/* The pass:
 function c2pnk_notified(i)
   differs = bulk memcmp &config, &config_expected, 16
   if differs
     foreign wrong_configuration
-  queue_value = load64(((i << 3) + 538972160))
-  store64 538972168, queue_value
+  queue_value = load64((frozen load64(&constant_20201000) + (i << 3)))
+  store64 (frozen load64(&constant_20201000) + 8), queue_value
   return
*/
