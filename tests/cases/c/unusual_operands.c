/* Operands that C does not convert, calls that share a place in the source, and initialisers that read their target. */
int printf(const char *, ...);

#define BOTH(p, q) p(3) + q(4)

struct pair { long x, y; struct pair *self; };
static int divisor;

static int next(int x) { return x + 1; }
static int twice(int x) { return x * 2; }
static int (*pick(int which))(int) { return which ? next : twice; }
static struct pair swapped(struct pair *p) { return (struct pair){ p->y, p->x, p }; }
static int share(int n) { return divisor ? n / divisor : -1; }

int main(int argc, char **argv)
{
    __int128 wide = argc + 1;
    int table[4] = { argc, table[0] + 1, table[1] + 1, 9 }, *p = table;
    p += wide;
    printf("%ld %d %d %d\n", (long)argc << wide, table[wide], *(wide + table), *p);

    int (*first)(int) = next, (*second)(int) = twice, (*(*chooser)(int))(int) = pick;
    printf("%d %d\n", BOTH(first, second), chooser(argc)(5));

    struct pair a = { .x = argc, .y = a.x + 1, .self = &a };
    a = swapped(&a);
    a = (struct pair){ a.y, a.x * 7, a.self };
    printf("%ld %ld %d\n", a.x, a.y, a.self == &a);

    double half = (__builtin_printf("effect "), 1.5);
    int before = share(argc + 9);
    divisor = -3;
    printf("%d %d %d\n", (int)(half * 2), before, share(argc + 9));
    return 0;
}
