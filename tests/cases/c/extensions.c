/* Extensions that older driver code uses: an enum named before it is defined, and unions made from a member. */
#include <stdio.h>

typedef enum state state_t;
struct machine { state_t *state; };
enum state { IDLE, FAILED = -2 };

union word { int number; long wide; char *text; };
typedef union { int *small; long *large; } __attribute__((transparent_union)) either_t;

static state_t next(state_t state) { return __builtin_expect_with_probability(state == IDLE, 1, 0.9) ? FAILED : IDLE; }
static long number(union word word) { return word.number; }
static char *text(union word word) { return word.text; }
static int first(either_t pointer) { return *pointer.small; }

int main(void)
{
    state_t state = next(IDLE);
    struct machine machine = {&state};
    int value = -7;
    char name[] = "ring";
    union word kept = (union word)(long)value;
    printf("%d %d\n", *machine.state, next(state));
    printf("%ld %c %ld %d\n", number((union word)value), text((union word)(char *)name)[1], kept.wide, first(&value));
    return 0;
}
