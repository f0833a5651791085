/* A pending step must be applied once, even where a later expression cancels it. */
#include <stdio.h>

static int cells[8] = {10, 11, 12, 13, 14, 15, 16, 17};

static long back(long n, int twice)
{
    if (twice)
        n *= 2;
    n += 3;
    return n - 3;
}

int main(int argc, char **argv)
{
    unsigned long count = argc;
    int *p = cells + argc;
    if (argc > 4)
        count = 9, p = cells;
    count++;
    printf("%lu\n", count - 1);
    p++;
    printf("%d %ld\n", p[-1], back(argc, argc - 1));
    return 0;
}
