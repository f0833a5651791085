/* Starts a Pancake program that has no glue. Every definition is weak, so that a host file can bring its own. */
#include <stdio.h>
#include <stdlib.h>

#define WEAK __attribute__((weak))

extern void *cml_heap, *cml_stack, *cml_stackend;
int cml_main(void);

static void stop(const char *why)
{
    fflush(NULL);
    fprintf(stderr, "c2pnk: error: %s [run]\n", why);
    _Exit(125);
}

WEAK void cml_err(int code)
{
    stop(code == 3 ? "Pancake was entered while it was running, or before cml_main" : "Pancake failed");
}

WEAK void cml_exit(int code)
{
    exit(code);
}

WEAK void cml_clear(void) {}
WEAK void cml_install(void) {}

WEAK int main(void)
{
    char *block = calloc(1, HEAP_SIZE + STACK_SIZE);
    if (!block)
        stop("there is no memory for the heap and the stack");
    cml_heap = block;
    cml_stack = block + HEAP_SIZE;
    cml_stackend = block + HEAP_SIZE + STACK_SIZE;
    if (cml_main() != 0)
        stop("the Pancake stack overflowed; raise --stack-size");
    return 0;
}
