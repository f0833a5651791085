/* A system call that sends a message and gets one. The kernel keeps the first four words in registers, so they move from
 * the IPC buffer and back. */
#include <microkit.h>

enum { REPLY_CAP = 4 };

#if defined __aarch64__
#define FIRST "x0"
#define TAG "x1"
#define REPLY "x6"
#define NUMBER "x7"
#define DESTINATION "x8"
#define FIND_WORDS "adrp x9, __sel4_ipc_buffer\n ldr x9, [x9, :lo12:__sel4_ipc_buffer]\n"
#define LOAD_WORDS "ldp x2, x3, [x9, 8]\n ldp x4, x5, [x9, 24]\n"
#define CALL "svc 0\n"
#define STORE_WORDS "stp x2, x3, [x9, 8]\n stp x4, x5, [x9, 24]"
#define SCRATCH "x2", "x3", "x4", "x5", "x9", "memory"
#else
#define FIRST "a0"
#define TAG "a1"
#define REPLY "a6"
#define NUMBER "a7"
#define DESTINATION "t0"
#define FIND_WORDS "ld t1, __sel4_ipc_buffer\n"
#define LOAD_WORDS "ld a2, 8(t1)\n ld a3, 16(t1)\n ld a4, 24(t1)\n ld a5, 32(t1)\n"
#define CALL "ecall\n"
#define STORE_WORDS "sd a2, 8(t1)\n sd a3, 16(t1)\n sd a4, 24(t1)\n sd a5, 32(t1)"
#define SCRATCH "a2", "a3", "a4", "a5", "t1", "memory"
#endif

/* Gives the badge. The tag of the message that is sent becomes that of the one received. */
static inline seL4_Word exchange(seL4_Word call, seL4_CPtr with, seL4_CPtr to, microkit_msginfo *message)
{
    register seL4_Word badge __asm__(FIRST) = with;
    register seL4_Word tag __asm__(TAG) = message->words[0];
    register seL4_Word reply __asm__(REPLY) = REPLY_CAP;
    register seL4_Word number __asm__(NUMBER) = call;
    register seL4_Word destination __asm__(DESTINATION) = to;

    __asm__ volatile(FIND_WORDS LOAD_WORDS CALL STORE_WORDS
                     : "+r"(badge), "+r"(tag) : "r"(reply), "r"(number), "r"(destination) : SCRATCH);
    message->words[0] = tag;
    return badge;
}

/* The same with nothing to send. */
static inline seL4_Word wait_on(seL4_CPtr endpoint, microkit_msginfo *message)
{
    register seL4_Word badge __asm__(FIRST) = endpoint;
    register seL4_Word tag __asm__(TAG);
    register seL4_Word reply __asm__(REPLY) = REPLY_CAP;
    register seL4_Word number __asm__(NUMBER) = seL4_SysRecv;

    __asm__ volatile(FIND_WORDS CALL STORE_WORDS : "+r"(badge), "=r"(tag) : "r"(reply), "r"(number) : SCRATCH);
    message->words[0] = tag;
    return badge;
}
