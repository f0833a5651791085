/* What the components need from the processor and from support.c. */
#pragma once

#include <c2pnk.h>
#include <microkit.h>
#include <stddef.h>
#include <stdint.h>

/* Barriers order accesses as a device sees them. */
#if defined(__aarch64__)
#define read_barrier() __asm__ volatile("dmb ld" ::: "memory")
#define write_barrier() __asm__ volatile("dmb st" ::: "memory")
#elif defined(__riscv)
#define read_barrier() __asm__ volatile("fence ir, ir" ::: "memory")
#define write_barrier() __asm__ volatile("fence ow, ow" ::: "memory")
#else
#define read_barrier() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define write_barrier() __atomic_thread_fence(__ATOMIC_RELEASE)
#endif

/* This orders accesses as another component sees them. On one core only the compiler could reorder them. */
#ifdef CONFIG_ENABLE_SMP_SUPPORT
#define peer_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#else
#define peer_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#endif

/* Write the bytes from start up to end back to memory, for a device to read. */
void cache_clean(uintptr_t start, uintptr_t end);

/* The same, and forget the cached copy, so that what a device wrote is seen. */
void cache_clean_and_invalidate(uintptr_t start, uintptr_t end);

void *memcpy(void *restrict to, const void *restrict from, size_t size);

/* Report a fault in the system's configuration and stop this component. */
_Noreturn void panic(const char *reason);
