#include <stdarg.h>
#include <stdio.h>

struct triple { char a; short b; long c; };

static long sum(int count, va_list list)
{
    long total = 0;
    while (count--)
        total += va_arg(list, int);
    return total;
}

static long twice_over(int count, ...)
{
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    long total = sum(count, list) + sum(count, again);
    va_end(again);
    va_end(list);
    return total;
}

static long mixed(const char *kinds, ...)
{
    va_list list;
    long total = 0;
    va_start(list, kinds);
    for (; *kinds; kinds++) {
        if (*kinds == 's')
            total += va_arg(list, struct triple).b;
        else if (*kinds == 'p')
            total += *va_arg(list, int *);
        else
            total += va_arg(list, unsigned long) >> 60;
    }
    va_end(list);
    return total > 1000 ? total : total + mixed("p", &(int){2000});
}

int main(void)
{
    int n = 40;
    printf("%ld %ld\n", twice_over(0), twice_over(9, 1, -2, 3, (char)4, 5, 6, 7, 8, (short)-9));
    printf("%ld\n", mixed("spu", (struct triple){1, -2, 3}, &n, ~0ul));
    return 0;
}
