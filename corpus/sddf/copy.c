/*
 * The copier: stands between the receive virtualiser and one client that is not trusted.
 *
 * The client gets copies in a pool of its own, so it can neither read other clients' frames nor starve the
 * device by keeping buffers. When it has no empty buffer to offer, its frames are dropped.
 */
#include "config.h"

struct drops {
    uint32_t frames;
    uint32_t bad_offsets;
};

CONFIGURATION(".copy_config") struct copy_config config;

PNK_HEAP(64) static struct link virtualiser;
PNK_HEAP(104) static struct link client;
PNK_HEAP(144) static struct drops drops;

/* Find an empty buffer of the client's, discarding any offer that is not one of its buffers. */
PNK_ENSURES(!PNK_RESULT || is_buffer_offset(buffer->address, config.client_pool.buffers))
static bool take_client_buffer(struct buffer *buffer)
{
    while (queue_take(&client.free, buffer)) {
        if (is_buffer_offset(buffer->address, config.client_pool.buffers))
            return true;
        drops.bad_offsets++;
    }
    return false;
}

/* Give the client a copy of a frame, if it can take one. */
static bool deliver(struct buffer frame)
{
    struct buffer copy;

    if (frame.length > BUFFER_SIZE || !take_client_buffer(&copy))
        return false;
    PNK_ASSERT(copy.address + frame.length <= (uint64_t)config.client_pool.buffers * BUFFER_SIZE);
    memcpy(config.client_pool.memory + copy.address, config.device_pool.memory + frame.address, frame.length);
    copy.length = frame.length;
    return queue_put(&client.active, copy);
}

void init(void)
{
    require_configured(config.magic);
    link_open(&virtualiser, &config.virtualiser);
    link_open(&client, &config.client);
    queue_fill(&client.free, 0, config.client_pool.buffers);

    /* Frames never wait for the client's buffers, so their return needs no signal. */
    queue_stay_awake(&client.free);
}

void notified(microkit_channel channel)
{
    bool delivered = false;
    bool returned = false;
    struct buffer frame;

    (void)channel;

    do {
        while (queue_take(&virtualiser.active, &frame)) {
            if (deliver(frame))
                delivered = true;
            else
                drops.frames++;
            queue_put(&virtualiser.free, frame);
            returned = true;
        }
    } while (!queue_try_sleep(&virtualiser.active));

    if (delivered && queue_claim_signal(&client.active))
        microkit_notify(client.channel);
    if (returned && queue_claim_signal(&virtualiser.free))
        microkit_deferred_notify(virtualiser.channel);
}
