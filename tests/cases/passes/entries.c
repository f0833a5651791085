long few(long a) { return a; }
void many(long a, long b, long c, long d, long e) {}

/* The pass:
+function c2pnk_few(a)
+  result = call few a
+  store64 &mailbox, result
+  return
+function c2pnk_many()
+  call many load64(&mailbox), load64((&mailbox + 8)), load64((&mailbox + 16)), load64((&mailbox + 24)), load64((&mailbox + 32))
+  return
*/
