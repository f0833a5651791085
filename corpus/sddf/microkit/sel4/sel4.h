/* The little of seL4's interface that sDDF components mention. Declarations only; see ../microkit.h. */
#pragma once

/* An SDK takes these from the kernel's configuration. Here the compiler's target decides. */
#if defined(__aarch64__)
#define CONFIG_ARCH_ARM 1
#define CONFIG_ARCH_AARCH64 1
#define CONFIG_AARCH64_USER_CACHE_ENABLE 1
#define CONFIG_L1_CACHE_LINE_SIZE_BITS 6
#define CONFIG_EXPORT_PCNT_USER 1
#define CONFIG_EXPORT_PTMR_USER 1
#elif defined(__riscv)
#define CONFIG_ARCH_RISCV 1
#elif defined(__x86_64__)
#define CONFIG_ARCH_X86 1
#define CONFIG_ARCH_X86_64 1
#endif
#define CONFIG_MAX_NUM_NODES 1

typedef unsigned char seL4_Uint8;
typedef unsigned short seL4_Uint16;
typedef unsigned int seL4_Uint32;
typedef unsigned long seL4_Word;
typedef signed char seL4_Bool;
typedef seL4_Word seL4_CPtr;
typedef int seL4_Error;

typedef struct {
    seL4_Word words[1];
} seL4_MessageInfo_t;

#define seL4_False 0
#define seL4_True 1

enum {
    seL4_SysCall = -1, seL4_SysReplyRecv = -2, seL4_SysNBSendRecv = -3, seL4_SysSend = -5, seL4_SysRecv = -7,
    seL4_SysDebugPutChar = -12,
};

void seL4_Send(seL4_CPtr to, seL4_MessageInfo_t info);
void seL4_DebugPutChar(char character);
seL4_MessageInfo_t seL4_MessageInfo_new(seL4_Word label, seL4_Word unwrapped, seL4_Word caps, seL4_Word length);
seL4_Word seL4_MessageInfo_get_label(seL4_MessageInfo_t info);
seL4_Word seL4_GetMR(int index);
void seL4_SetMR(int index, seL4_Word value);
