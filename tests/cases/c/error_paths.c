/* Tests that leave by the same statements share them at -O2; ones that only look alike must not. */
#include <stdio.h>

static int log_[64], logged;

static int note(int what) { return log_[logged++ & 63] = what; }

static void filter(const int *values, int count)
{
    for (int i = 0; i < count; i++) {
        int value = values[i], kept = 0;
        if (value < 0) {
            int done = note(value + kept);
            note(done + 1);
            continue;
        }
        kept = value / 2;
        if (values[value & 7] == 4) {
            int done = note(value + kept);
            note(done + 1);
            continue;
        }
        if (value == 5) {
            int done = note(value + kept);
            note(done + 2);
            continue;
        }
        if (value > 6) {
            int done = note(value + kept);
            note(done + 1);
            continue;
        }
        note(100 + value);
    }
}

static int twice(int first, int second)
{
    if (first > 3)
        return note(first), note(first);
    if (second > 3)
        return note(second), note(second);
    for (int i = 0; i < 4; i++) {
        if (i == first) {
            note(i), note(7);
            break;
        }
        if (i == second) {
            note(i), note(7);
            break;
        }
    }
    return 0;
}

int main(void)
{
    static const int values[] = { -3, 2, 4, 5, 9, 0, 1, 6 };
    filter(values, 8);
    for (int i = 0; i < 6; i++)
        twice(i, 5 - i), twice(i, 1);
    for (int i = 0; i < logged; i++)
        printf("%d ", log_[i & 63]);
    puts("");
    return 0;
}
