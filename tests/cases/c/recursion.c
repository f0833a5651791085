/* Each activation has its own locals, on the heap and in C memory alike. */
#include <stdio.h>

struct node { int value; const struct node *parent; };

static int walk(int depth, const struct node *parent)
{
    struct node here = {depth * depth, parent};
    char label[8];
    snprintf(label, sizeof label, "d%d", depth);
    int total = 0;
    if (depth < 4)
        total = walk(depth + 1, &here) + walk(depth + 2, &here);
    for (const struct node *n = &here; n; n = n->parent)
        total += n->value;
    if (depth < 2)
        printf("%s %d\n", label, total);
    return total;
}

static int is_odd(unsigned n);
static int is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
static int is_odd(unsigned n) { return n != 0 && is_even(n - 1); }

int main(void)
{
    printf("%d %d\n", walk(0, NULL), is_even(1001));
    return 0;
}
