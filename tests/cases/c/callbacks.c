/* Function pointers that stay in Pancake, that reach C, and that come from C. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int comparisons;
static int ascending(const void *a, const void *b) { comparisons++; return *(const int *)a - *(const int *)b; }
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }
struct pair { long first, second; };
static struct pair swap(struct pair p) { return (struct pair){p.second, p.first}; }
static const struct { const char *name; int (*apply)(int); } table[] = {{"twice", twice}, {"square", square}, {"abs", abs}};
static int (*choose(int n))(int) { return n < 3 ? table[n].apply : NULL; }

int main(void)
{
    int numbers[] = {5, -3, 9, 1};
    qsort(numbers, 4, sizeof *numbers, ascending);
    int (*order)(const void *, const void *) = ascending;
    printf("%d %d %d %d\n", numbers[0], numbers[3], comparisons > 0, order(numbers, numbers + 1));
    for (int n = 0; choose(n); n++)
        printf("%s %d %d\n", table[n].name, choose(n)(-7), choose(n) == square);
    struct pair (*turn)(struct pair) = swap;
    int (*print)(const char *, ...) = printf;
    print("%ld\n", turn((struct pair){1, 2}).first);
    ldiv_t parts = ldiv(-17, 5);
    div_t small = div(17, -5);
    printf("%ld %ld %d %d\n", parts.quot, parts.rem, small.quot, small.rem);
    return 0;
}
