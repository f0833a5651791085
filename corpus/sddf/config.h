/* Each component's configuration. It is a section of its own, which the build fills in after linking. */
#pragma once

#include "queue.h"

#define CONFIGURATION(name) PNK_FROZEN __attribute__((section(name)))

/* The first field of each, which tells a section that was filled in from one that was forgotten. */
#define CONFIGURED 0x4b4e5032

#define MAX_CLIENTS 8
#define MAX_RX_BUFFERS 512
#define MAC_SIZE 6

/* Consecutive buffers of BUFFER_SIZE bytes. */
struct pool {
    uint8_t *memory;
    uint64_t dma_address; /* zero if the device never sees the pool */
    uint32_t buffers;
};

struct dma_ring_config {
    void *descriptors;
    uint32_t dma_address;
    uint32_t count;
};

struct ethernet_config {
    uint32_t magic;
    uint32_t irq_channel;
    void *registers;
    struct dma_ring_config rx_ring;
    struct dma_ring_config tx_ring;
    struct link_config rx;
    struct link_config tx;
};

struct rx_client_config {
    struct link_config link;
    uint8_t mac[MAC_SIZE];
};

struct virt_rx_config {
    uint32_t magic;
    uint32_t client_count;
    struct link_config driver;
    struct pool pool;
    struct rx_client_config clients[MAX_CLIENTS];
};

struct tx_client_config {
    struct link_config link;
    struct pool pool;
};

struct virt_tx_config {
    uint32_t magic;
    uint32_t client_count;
    struct link_config driver;
    struct tx_client_config clients[MAX_CLIENTS];
};

struct copy_config {
    uint32_t magic;
    struct link_config virtualiser;
    struct link_config client;
    struct pool device_pool;
    struct pool client_pool;
};

struct client_config {
    uint32_t magic;
    struct link_config rx;
    struct link_config tx;
    struct pool rx_pool;
    struct pool tx_pool;
    uint8_t mac[MAC_SIZE];
    uint8_t ip[4];
    uint16_t port;
};

static inline void require_configured(uint32_t magic)
{
    if (magic != CONFIGURED)
        panic("the configuration section was not filled in");
}
