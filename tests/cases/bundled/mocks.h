/* Included after a bundled component's source: mocks for what it calls, and queues to talk to it through. */
#include <assert.h>
#include <stdlib.h>

#define CAPACITY 4

static unsigned signals[8];
static uintptr_t cache_start, cache_end;

void microkit_notify(microkit_channel channel) { signals[channel]++; }
void microkit_deferred_notify(microkit_channel channel) { signals[channel]++; }
void cache_clean(uintptr_t start, uintptr_t end) { cache_start = start, cache_end = end; }
void cache_clean_and_invalidate(uintptr_t start, uintptr_t end) { cache_clean(start, end); }
void panic(const char *reason) { (void)reason, abort(); }

/* Its indices are about to wrap. */
static struct ring *new_ring(void)
{
    struct ring *ring = calloc(1, sizeof *ring + CAPACITY * sizeof ring->slots[0]);
    ring->head = ring->tail = UINT16_MAX - 1;
    return ring;
}

static struct link_config new_link(uint32_t channel)
{
    return (struct link_config){ new_ring(), new_ring(), CAPACITY, channel };
}

static struct pool new_pool(uint64_t dma_address)
{
    return (struct pool){ calloc(CAPACITY, BUFFER_SIZE), dma_address, CAPACITY };
}

static uint16_t length(const struct ring *ring) { return ring->tail - ring->head; }

static void put(struct ring *ring, uint64_t address, uint16_t size)
{
    assert(length(ring) < CAPACITY);
    ring->slots[ring->tail++ % CAPACITY] = (struct buffer){ address, size };
}

static struct buffer take(struct ring *ring)
{
    assert(length(ring) > 0);
    return ring->slots[ring->head++ % CAPACITY];
}
