/* More labels side by side than are nested in blocks. */
#include <stdio.h>

static unsigned trail;
static int step(int n) { trail = trail * 31 + n; return trail >> 3 & 1; }

static int falls(int x)
{
    int total = 0;
    for (int round = 0; round < 2; round++) {
        switch (x + round) {
        case 0: total += step(0);
        case 1: total += 2;
        case 2: if (step(2)) break;
        case 3: total += 8;
        default: total += 16;
        case 5: if (step(5)) continue;
        case 6: for (int i = 0; i < 3; i++) { if (step(6)) goto nine; total++; }
        case 7: total *= 3;
        case 8: if (total > 60) return -total;
        case 9: nine: total += 5;
        case 10: case 11: total ^= 1;
        case 12: total += 7;
        }
        total += 1000;
    }
    return total;
}

static int wanders(int fuel)
{
    int kept = fuel;
    if (fuel & 1) goto g;
a:  if (--fuel < 0) goto out;
b:  if (step(1)) goto f;
c:  kept += 3;
    while (step(2)) { if (--fuel < 0) goto out; if (step(3)) goto a; d: kept++; if (step(4)) goto i; }
e:  if (step(5) && --fuel > 0) goto d;
f:  if (step(6)) { kept *= 2; g: kept ^= 5; } else { h: kept -= 1; }
i:  if (step(7) && --fuel > 0) goto c;
j:  if (step(8) && --fuel > 0) goto h;
    if (step(9) && --fuel > 0) goto e;
    if (step(10) && --fuel > 0) goto j;
    if (--fuel > 0) goto b;
out:
    return kept & 0xffff;
}

int main(void)
{
    for (int n = -1; n < 14; n++) {
        int first = falls(n), second = wanders(n + 1);
        printf("%d %d %u\n", first, second, trail);
    }
    return 0;
}
