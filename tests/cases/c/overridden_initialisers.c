/* Later designators override earlier ones, and what none of them names is zero. */
#include <stdio.h>

struct pair { int x, y; };
struct frame { struct pair at; int w, h; };
struct outer { struct frame frame; int *p, *q; };
static int one = 1, two = 2;
static struct outer fixed = { .p = &one, .q = &one, .p = 0, .q = &two, .frame.at.y = 4, .frame.at = { .x = 3 } };
static struct { char name[8]; } label = { .name = "abcdef", .name[2] = 'X' };

static void spoil(struct frame *f)
{
    printf("%d %d %d\n", f->at.y, f->w, f->h);
    f->h = f->at.y = 99;
}

static void build(struct pair p, struct frame whole)
{
    struct frame part = { .at = p, .at.y = 7, .w = 3 };
    struct outer braces = { .frame = whole, .frame.at = { .x = 8 } };
    spoil(&part);
    printf("%d %d\n", braces.frame.at.x, braces.frame.at.y);
}

int main(void)
{
    for (int i = 0; i < 2; i++)
        build((struct pair){1, 2}, (struct frame){{5, 6}, 0, 0});
    printf("%d %d %d %d %s\n", !fixed.p, *fixed.q, fixed.frame.at.x, fixed.frame.at.y, label.name);
    return 0;
}
