/*
 * Queues of buffers between two components, laid out in memory as sDDF's network queues are.
 *
 * A queue has one producer and one consumer. Its indices run freely and wrap at 16 bits. A consumer that has run
 * out of work asks to be signalled, and a producer signals only a consumer that has asked, so a busy system makes
 * few system calls.
 */
#pragma once

#include <stdbool.h>

#include "platform.h"

#define BUFFER_SIZE 2048
#define MAX_QUEUE_CAPACITY 32768

struct buffer {
    uint64_t address; /* a DMA address next to the driver, and an offset into a pool everywhere else */
    uint16_t length;
};

/* The part in shared memory. The other side may be faulty, so nothing read from here is trusted as an index. */
struct ring {
    uint16_t tail;  /* written by the producer */
    uint16_t head;  /* written by the consumer */
    uint32_t awake; /* zero while the consumer wants a signal */
    struct buffer slots[];
};

/* One component's private view of a ring. */
struct queue {
    PNK_FROZEN struct ring *ring;
    PNK_FROZEN PNK_POW2 uint32_t capacity;
};

/* Buffers with frames in them travel one way along a link, and come back empty. */
struct link {
    struct queue active;
    struct queue free;
    PNK_FROZEN microkit_channel channel;
};

struct link_config {
    struct ring *active;
    struct ring *free;
    uint32_t capacity;
    uint32_t channel;
};

static inline bool is_power_of_two(uint32_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

static inline void link_open(struct link *link, const struct link_config *settings)
{
    /* Any other capacity would make the slot numbers jump when an index wraps. */
    if (!is_power_of_two(settings->capacity) || settings->capacity > MAX_QUEUE_CAPACITY)
        panic("a queue's capacity must be a power of two, at most 32768");
    link->active.ring = settings->active;
    link->active.capacity = settings->capacity;
    link->free.ring = settings->free;
    link->free.capacity = settings->capacity;
    link->channel = settings->channel;
}

/* For contracts. Those that look at a ring speak of a call during which the other side leaves it alone. */
#define QUEUE_LENGTH(queue) ((uint16_t)((queue)->ring->tail - (queue)->ring->head))

static inline bool queue_is_empty(const struct queue *queue)
{
    return queue->ring->head == queue->ring->tail;
}

static inline bool queue_is_full(const struct queue *queue)
{
    return (uint16_t)(queue->ring->tail - queue->ring->head) >= queue->capacity;
}

/* Append a buffer, unless the queue is full. */
PNK_ENSURES(QUEUE_LENGTH(queue) == (uint16_t)(PNK_OLD(QUEUE_LENGTH(queue)) + PNK_RESULT))
PNK_ENSURES(!PNK_RESULT || QUEUE_LENGTH(queue) <= queue->capacity)
static inline bool queue_put(const struct queue *queue, struct buffer buffer)
{
    struct ring *ring = queue->ring;

    if (queue_is_full(queue))
        return false;
    ring->slots[ring->tail % queue->capacity] = buffer;
    peer_fence();
    ring->tail++;
    return true;
}

/* Remove the oldest buffer, unless the queue is empty. */
PNK_ENSURES(PNK_RESULT == (PNK_OLD(QUEUE_LENGTH(queue)) != 0))
PNK_ENSURES(QUEUE_LENGTH(queue) == PNK_OLD(QUEUE_LENGTH(queue)) - PNK_RESULT)
static inline bool queue_take(const struct queue *queue, struct buffer *buffer)
{
    struct ring *ring = queue->ring;

    if (queue_is_empty(queue))
        return false;
    peer_fence();
    *buffer = ring->slots[ring->head % queue->capacity];
    peer_fence();
    ring->head++;
    return true;
}

/* For the consumer: do without signals, because something else will bring it back to this queue. */
static inline void queue_stay_awake(const struct queue *queue)
{
    queue->ring->awake = 1;
}

/*
 * For the consumer: ask for a signal. A buffer put just before the request would never be announced, so look
 * once more, and return false if there is work after all.
 */
PNK_ENSURES(PNK_RESULT ? !queue->ring->awake && QUEUE_LENGTH(queue) == 0 : queue->ring->awake != 0)
static inline bool queue_try_sleep(const struct queue *queue)
{
    queue->ring->awake = 0;
    peer_fence();
    if (queue_is_empty(queue))
        return true;
    queue_stay_awake(queue);
    return false;
}

/* For the producer: whether the consumer must be signalled. Each request is answered once. */
static inline bool queue_claim_signal(const struct queue *queue)
{
    peer_fence();
    if (queue->ring->awake)
        return false;
    queue->ring->awake = 1;
    return true;
}

/* Whether an offset from another component is the start of one of a pool's buffers. */
static inline bool is_buffer_offset(uint64_t offset, uint32_t buffers)
{
    return offset % BUFFER_SIZE == 0 && offset / BUFFER_SIZE < buffers;
}

/* Put every buffer of a pool into an empty queue. */
static inline void queue_fill(const struct queue *queue, uint64_t first_address, uint32_t buffers)
{
    for (uint32_t index = 0; index < buffers; index++) {
        struct buffer buffer = { .address = first_address + (uint64_t)index * BUFFER_SIZE };
        if (!queue_put(queue, buffer))
            panic("a pool has more buffers than its queue can hold");
    }
}
