static struct { short count, unread; int fixed; } state = { .fixed = 7 };
void f(void) { state.count += state.fixed; state.unread = 1; }

/* The pass:
 function f()
-  store16 (&state + STATE_COUNT), i16((i16(load16((&state + STATE_COUNT))) + i32(load32((&state + STATE_FIXED)))))
-  store16 (&state + STATE_UNREAD), 1
+  store64 &state_count, i16((i16(load64(&state_count)) + 7))
   return
*/
