/*
 * The receive virtualiser: lends each received frame to the clients that it is addressed to.
 *
 * All clients see the same pool, so a broadcast is one buffer lent several times. It goes back to the driver
 * when the last of them has returned it.
 */
#include "config.h"

#define ETHERNET_HEADER_SIZE 14
#define GROUP_ADDRESS 0x01 /* in the first byte of broadcast and multicast addresses */

struct client {
    struct link link;
    PNK_FROZEN uint8_t bit; /* stands for this client in `borrowers` */
    bool has_news;
};

struct drops {
    uint32_t unwanted_frames;
    uint32_t bad_returns;
};

CONFIGURATION(".virt_rx_config") struct virt_rx_config config;

PNK_HEAP(64) static struct link driver;
PNK_HEAP(104) static struct drops drops;
PNK_HEAP(112) static bool driver_has_news;
PNK_HEAP(128) static struct client clients[MAX_CLIENTS];

/* For each buffer, the set of clients that hold it. A client cannot return what it does not hold. */
PNK_HEAP(512) static uint8_t borrowers[MAX_RX_BUFFERS];

static bool same_address(const uint8_t *left, const uint8_t *right)
{
    for (int index = 0; index < MAC_SIZE; index++) {
        if (left[index] != right[index])
            return false;
    }
    return true;
}

/* The driver's queue has room for the whole pool, so this cannot fail. */
static void recycle(uint64_t offset)
{
    struct buffer empty = { .address = config.pool.dma_address + offset };

    queue_put(&driver.free, empty);
    driver_has_news = true;
}

/* Queue a frame for each client that wants it and has room, and return the set of those clients. */
PNK_REQUIRES(frame.length >= ETHERNET_HEADER_SIZE)
static uint8_t lend(struct buffer frame)
{
    const uint8_t *destination = config.pool.memory + frame.address;
    uint8_t lent_to = 0;

    /* Only now, because the processor may have prefetched these lines while the device was writing them. */
    cache_clean_and_invalidate((uintptr_t)destination, (uintptr_t)destination + frame.length);

    bool for_everyone = destination[0] & GROUP_ADDRESS;
    for (uint32_t index = 0; index < config.client_count; index++) {
        struct client *client = &clients[index];

        if (!for_everyone && !same_address(destination, config.clients[index].mac))
            continue;
        if (queue_put(&client->link.active, frame)) {
            lent_to |= client->bit;
            client->has_news = true;
        }
        if (!for_everyone)
            break;
    }
    return lent_to;
}

static void distribute_frames(void)
{
    struct buffer frame;

    do {
        while (queue_take(&driver.active, &frame)) {
            frame.address -= config.pool.dma_address;

            uint8_t lent_to = frame.length >= ETHERNET_HEADER_SIZE ? lend(frame) : 0;
            if (lent_to != 0) {
                borrowers[frame.address / BUFFER_SIZE % MAX_RX_BUFFERS] = lent_to; /* even if the driver is faulty */
            } else {
                drops.unwanted_frames++;
                recycle(frame.address);
            }
        }
    } while (!queue_try_sleep(&driver.active));
}

PNK_ENSURES(!is_buffer_offset(offset, config.pool.buffers) || !(borrowers[offset / BUFFER_SIZE] & client->bit))
static void accept_return(const struct client *client, uint64_t offset)
{
    if (!is_buffer_offset(offset, config.pool.buffers) || !(borrowers[offset / BUFFER_SIZE] & client->bit)) {
        drops.bad_returns++;
        return;
    }
    PNK_ASSERT(offset % BUFFER_SIZE == 0 && offset / BUFFER_SIZE < MAX_RX_BUFFERS);
    borrowers[offset / BUFFER_SIZE] &= ~client->bit;
    if (borrowers[offset / BUFFER_SIZE] == 0)
        recycle(offset);
}

static void serve_client(struct client *client)
{
    struct buffer returned;

    if (client->has_news) {
        client->has_news = false;
        if (queue_claim_signal(&client->link.active))
            microkit_notify(client->link.channel);
    }
    do {
        while (queue_take(&client->link.free, &returned))
            accept_return(client, returned.address);
    } while (!queue_try_sleep(&client->link.free));
}

static void wake_driver(void)
{
    if (queue_claim_signal(&driver.free))
        microkit_deferred_notify(driver.channel);
}

void init(void)
{
    require_configured(config.magic);
    if (config.client_count > MAX_CLIENTS || config.pool.buffers > MAX_RX_BUFFERS)
        panic("too many clients or receive buffers");

    link_open(&driver, &config.driver);
    for (uint32_t index = 0; index < config.client_count; index++) {
        link_open(&clients[index].link, &config.clients[index].link);
        clients[index].bit = 1u << index;
    }
    queue_fill(&driver.free, config.pool.dma_address, config.pool.buffers);
    wake_driver();
}

void notified(microkit_channel channel)
{
    /* Whoever signalled, every queue is worth a look. */
    (void)channel;

    distribute_frames();
    for (uint32_t index = 0; index < config.client_count; index++)
        serve_client(&clients[index]);
    if (driver_has_news) {
        driver_has_news = false;
        wake_driver();
    }
}
