/*
 * The Ethernet driver for the i.MX8MQ.
 *
 * It moves buffers between the virtualisers' queues and the controller's two descriptor rings, by DMA address.
 * It never touches a frame's bytes. The boot loader must have brought up the clocks and the PHY.
 */
#include "config.h"
#include "enet.h"

#define HANDLED_EVENTS (EVENT_SENT | EVENT_RECEIVED | EVENT_BUS_ERROR)

/* The descriptors from `reaped` up to `posted` are with the device. Both counts run freely. */
struct dma_ring {
    PNK_FROZEN volatile struct descriptor *descriptors;
    PNK_FROZEN PNK_POW2 uint32_t count;
    uint32_t posted;
    uint32_t reaped;
};

struct faults {
    uint32_t bad_frames;
    uint32_t bus_errors;
};

CONFIGURATION(".ethernet_config") struct ethernet_config config;

PNK_HEAP(64) PNK_FROZEN static volatile struct enet *enet;
PNK_HEAP(72) static struct dma_ring rx_ring;
PNK_HEAP(96) static struct dma_ring tx_ring;
PNK_HEAP(120) static struct link rx;
PNK_HEAP(160) static struct link tx;
PNK_HEAP(200) static struct faults faults;

static bool has_room(const struct dma_ring *ring)
{
    return ring->posted - ring->reaped < ring->count;
}

/* Give the device one buffer. */
PNK_REQUIRES(has_room(ring))
PNK_ENSURES(ring->posted == PNK_OLD(ring->posted) + 1 && ring->posted - ring->reaped <= ring->count)
static void post(struct dma_ring *ring, uint32_t address, uint16_t length, uint16_t flags)
{
    uint32_t index = ring->posted % ring->count;
    volatile struct descriptor *descriptor = &ring->descriptors[index];

    if (index == ring->count - 1)
        flags |= DESCRIPTOR_WRAP;
    descriptor->address = address;
    descriptor->length = length;
    /* The device may start as soon as it sees the flags. */
    write_barrier();
    descriptor->flags = flags | DESCRIPTOR_DEVICE_OWNS;
    ring->posted++;
}

/* Take back the oldest buffer and its flags, if the device has finished with it. */
PNK_ENSURES(ring->reaped == PNK_OLD(ring->reaped) + PNK_RESULT)
PNK_ENSURES(!PNK_RESULT || PNK_OLD(ring->reaped) != ring->posted)
static bool reap(struct dma_ring *ring, struct buffer *buffer, uint16_t *flags)
{
    if (ring->reaped == ring->posted)
        return false;

    volatile struct descriptor *descriptor = &ring->descriptors[ring->reaped % ring->count];
    *flags = descriptor->flags;
    if (*flags & DESCRIPTOR_DEVICE_OWNS)
        return false;
    /* The other fields are valid only once the flags say so. */
    read_barrier();
    buffer->address = descriptor->address;
    buffer->length = descriptor->length;
    ring->reaped++;
    return true;
}

/* Move buffers from a queue to a ring until either runs out, and tell the device if there were any. */
static void feed(struct dma_ring *ring, const struct queue *queue, uint16_t flags, volatile uint32_t *doorbell)
{
    uint32_t posted_before = ring->posted;
    struct buffer buffer;

    for (;;) {
        if (!has_room(ring)) {
            /* The interrupt that makes room brings us back here. */
            queue_stay_awake(queue);
            break;
        }
        if (queue_take(queue, &buffer))
            post(ring, buffer.address, buffer.length, flags);
        else if (queue_try_sleep(queue))
            break;
    }
    if (ring->posted != posted_before) {
        write_barrier();
        *doorbell = DOORBELL;
    }
}

static void supply_empty_buffers(void)
{
    feed(&rx_ring, &rx.free, 0, &enet->rx_doorbell);
}

static void send_frames(void)
{
    feed(&tx_ring, &tx.active, DESCRIPTOR_LAST | DESCRIPTOR_APPEND_CRC, &enet->tx_doorbell);
}

/* Pass received frames on, without their CRC. A damaged one goes with length zero, to be recycled. */
static void collect_received(void)
{
    bool collected = false;
    struct buffer buffer;
    uint16_t flags;

    while (!queue_is_full(&rx.active) && reap(&rx_ring, &buffer, &flags)) {
        if ((flags & (DESCRIPTOR_LAST | DESCRIPTOR_RX_ERRORS)) == DESCRIPTOR_LAST && buffer.length > CRC_SIZE) {
            buffer.length -= CRC_SIZE;
        } else {
            buffer.length = 0;
            faults.bad_frames++;
        }
        queue_put(&rx.active, buffer);
        collected = true;
    }
    if (collected && queue_claim_signal(&rx.active))
        microkit_notify(rx.channel);
}

/* Hand back the buffers of frames that have left. */
static void collect_sent(void)
{
    bool collected = false;
    struct buffer buffer;
    uint16_t flags;

    while (!queue_is_full(&tx.free) && reap(&tx_ring, &buffer, &flags)) {
        buffer.length = 0;
        queue_put(&tx.free, buffer);
        collected = true;
    }
    if (collected && queue_claim_signal(&tx.free))
        microkit_notify(tx.channel);
}

static void serve_interrupt(void)
{
    uint32_t events;

    while ((events = enet->events & HANDLED_EVENTS) != 0) {
        /* Clear first, so that an event during the work below is not lost. */
        enet->events = events;
        if (events & EVENT_RECEIVED) {
            collect_received();
            supply_empty_buffers();
        }
        if (events & EVENT_SENT) {
            collect_sent();
            send_frames();
        }
        if (events & EVENT_BUS_ERROR) {
            faults.bus_errors++;
            microkit_dbg_puts("ethernet: bus error during DMA\n");
        }
    }
}

static void open_ring(struct dma_ring *ring, const struct dma_ring_config *settings)
{
    if (!is_power_of_two(settings->count))
        panic("a descriptor ring's size must be a power of two");
    ring->descriptors = settings->descriptors;
    ring->count = settings->count;
    for (uint32_t index = 0; index < ring->count; index++)
        ring->descriptors[index].flags = 0;
}

/* Reset the controller, keeping what the boot loader chose for this board. */
static void reset_controller(void)
{
    uint32_t mdio_speed = enet->mdio_speed;
    uint32_t station_low = enet->station[0];
    uint32_t station_high = enet->station[1];

    enet->control = CONTROL_RESET;
    while (enet->control & CONTROL_RESET)
        continue;
    enet->event_mask = 0;
    enet->events = UINT32_MAX;
    enet->mdio_speed = mdio_speed;
    enet->station[0] = station_low;
    enet->station[1] = station_high;
}

static void start_controller(void)
{
    /* Clients have addresses of their own, so the controller accepts everything and the virtualiser filters. */
    for (size_t index = 0; index < sizeof enet->hash_filters / sizeof enet->hash_filters[0]; index++)
        enet->hash_filters[index] = 0;
    enet->rx_control = MAX_FRAME_SIZE << RX_MAX_FRAME_SHIFT | RX_RGMII | RX_PROMISCUOUS | RX_MII;
    enet->rx_buffer_size = RX_BUFFER_SIZE;
    enet->rx_ring = config.rx_ring.dma_address;

    enet->tx_control = TX_FULL_DUPLEX;
    enet->tx_watermark = TX_STORE_AND_FORWARD;
    enet->tx_ring = config.tx_ring.dma_address;

    write_barrier();
    enet->control = CONTROL_LITTLE_ENDIAN | CONTROL_GIGABIT | CONTROL_ENABLE;
    enet->event_mask = HANDLED_EVENTS;
}

void init(void)
{
    require_configured(config.magic);
    enet = config.registers;
    link_open(&rx, &config.rx);
    link_open(&tx, &config.tx);

    reset_controller();
    open_ring(&rx_ring, &config.rx_ring);
    open_ring(&tx_ring, &config.tx_ring);
    start_controller();

    supply_empty_buffers();
    send_frames();
}

void notified(microkit_channel channel)
{
    if (channel == config.irq_channel) {
        serve_interrupt();
        microkit_deferred_irq_ack(channel);
    } else if (channel == rx.channel) {
        supply_empty_buffers();
    } else if (channel == tx.channel) {
        send_frames();
    }
}
