/*
 * The transmit virtualiser: merges the clients' outgoing frames into the driver's queue.
 *
 * Each client sends from a pool of its own and names buffers by offset. Only this component turns an offset into
 * a DMA address, so it is what keeps a client from sending memory that is not its own.
 */
#include "config.h"

#define MAX_SENT_SIZE 1514 /* without the CRC */

struct client {
    struct link link;
    uint32_t refused_frames;
    bool has_news;
};

CONFIGURATION(".virt_tx_config") struct virt_tx_config config;

PNK_HEAP(64) static struct link driver;
PNK_HEAP(128) static struct client clients[MAX_CLIENTS];

/* A client whose queue is full has invented buffers, and only loses one of those. */
PNK_REQUIRES(client < clients + config.client_count)
static void give_back(struct client *client, uint64_t offset)
{
    struct buffer empty = { .address = offset };

    queue_put(&client->link.free, empty);
    client->has_news = true;
}

/* Return a sent buffer to the client in whose pool it lies. */
static void return_to_owner(uint64_t dma_address)
{
    for (uint32_t index = 0; index < config.client_count; index++) {
        const struct pool *pool = &config.clients[index].pool;
        uint64_t offset = dma_address - pool->dma_address;

        /* An address below the pool wraps round to a huge offset. */
        if (offset / BUFFER_SIZE < pool->buffers) {
            give_back(&clients[index], offset);
            return;
        }
    }
}

static void collect_sent(void)
{
    struct buffer sent;

    do {
        while (queue_take(&driver.free, &sent))
            return_to_owner(sent.address);
    } while (!queue_try_sleep(&driver.free));
}

PNK_ENSURES(!PNK_RESULT || frame.address + frame.length <= (uint64_t)pool->buffers * BUFFER_SIZE)
static bool may_send(const struct pool *pool, struct buffer frame)
{
    return is_buffer_offset(frame.address, pool->buffers) && frame.length != 0 && frame.length <= MAX_SENT_SIZE;
}

/* Pass on what one client has queued, and return whether the driver got anything. */
static bool forward_frames(struct client *client, const struct pool *pool)
{
    bool forwarded = false;
    struct buffer frame;

    /* If the driver is behind, the rest waits until it signals that it has sent something. */
    while (!queue_is_full(&driver.active)) {
        if (!queue_take(&client->link.active, &frame)) {
            if (queue_try_sleep(&client->link.active))
                break;
        } else if (may_send(pool, frame)) {
            uintptr_t start = (uintptr_t)pool->memory + frame.address;

            PNK_ASSERT(is_buffer_offset(frame.address, pool->buffers));
            cache_clean(start, start + frame.length);
            frame.address += pool->dma_address;
            queue_put(&driver.active, frame);
            forwarded = true;
        } else {
            client->refused_frames++;
            give_back(client, frame.address);
        }
    }
    return forwarded;
}

void init(void)
{
    require_configured(config.magic);
    if (config.client_count > MAX_CLIENTS)
        panic("too many clients");

    link_open(&driver, &config.driver);
    for (uint32_t index = 0; index < config.client_count; index++)
        link_open(&clients[index].link, &config.clients[index].link);
}

void notified(microkit_channel channel)
{
    bool forwarded = false;

    /* Whoever signalled, every queue is worth a look. */
    (void)channel;

    collect_sent();
    for (uint32_t index = 0; index < config.client_count; index++) {
        struct client *client = &clients[index];

        if (forward_frames(client, &config.clients[index].pool))
            forwarded = true;
        if (client->has_news) {
            client->has_news = false;
            if (queue_claim_signal(&client->link.free))
                microkit_notify(client->link.channel);
        }
    }
    if (forwarded && queue_claim_signal(&driver.active))
        microkit_deferred_notify(driver.channel);
}
