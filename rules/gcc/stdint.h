/* Stands before libclang's own, whose fast types are narrower than gcc's. */
#if __STDC_HOSTED__
#include_next <stdint.h>
#else
#include C2PNK_GCC_STDINT
#endif
