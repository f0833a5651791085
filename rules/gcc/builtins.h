/* What a C library's headers expect of a compiler that says it is gcc. */
#pragma clang system_header
#if __GNUC__ >= 7
typedef float _Float32;
typedef double _Float64, _Float32x;
typedef long double _Float64x;
#ifdef __SIZEOF_FLOAT128__
#define _Float128 __float128
#else
#define _Float128 long double
#endif
#endif
#define __malloc__(...) __malloc__
