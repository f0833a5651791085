/* Extensions and corners of C that driver code uses: an enum named before it is defined, unions made from a member,
   a variable index in offsetof, a parameter with a length, and a loop's pragma. */
#include <stddef.h>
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

struct table { int count; struct { short pad; union { long wide; short cells[3][5]; }; } rows[]; };
static size_t cell_offset(int row, int at) { return offsetof(struct table, rows[row].cells[at][at + 1]); }

static int sum(int count, const short values[static count + 1])
{
    int total = 0;
#pragma GCC unroll 4
    for (int at = 0; at <= count; at++)
        total += values[at];
    return total;
}

int main(void)
{
    state_t state = next(IDLE);
    struct machine machine = {&state};
    int value = -7;
    char name[] = "ring";
    union word kept = (union word)(long)value;
    printf("%d %d\n", *machine.state, next(state));
    printf("%ld %c %ld %d\n", number((union word)value), text((union word)(char *)name)[1], kept.wide, first(&value));
    printf("%zu %d\n", cell_offset(3, 2), sum(2, (short[]){1, -20, 300}));
    return 0;
}
