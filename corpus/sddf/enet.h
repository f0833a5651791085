/* The i.MX8MQ's Ethernet controller (ENET): the registers and legacy buffer descriptors that the driver uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct enet {
    uint32_t gap_000;
    uint32_t events;     /* EIR; writing a one clears that event */
    uint32_t event_mask; /* EIMR */
    uint32_t gap_00c;
    uint32_t rx_doorbell; /* RDAR */
    uint32_t tx_doorbell; /* TDAR */
    uint32_t gap_018[3];
    uint32_t control; /* ECR */
    uint32_t gap_028[7];
    uint32_t mdio_speed; /* MSCR */
    uint32_t gap_048[15];
    uint32_t rx_control; /* RCR */
    uint32_t gap_088[15];
    uint32_t tx_control; /* TCR */
    uint32_t gap_0c8[7];
    uint32_t station[2]; /* PALR, PAUR */
    uint32_t gap_0ec[11];
    uint32_t hash_filters[4]; /* IAUR, IALR, GAUR, GALR */
    uint32_t gap_128[7];
    uint32_t tx_watermark; /* TFWR */
    uint32_t gap_148[14];
    uint32_t rx_ring;        /* RDSR */
    uint32_t tx_ring;        /* TDSR */
    uint32_t rx_buffer_size; /* MRBR */
};

_Static_assert(offsetof(struct enet, rx_control) == 0x084, "RCR");
_Static_assert(offsetof(struct enet, hash_filters) == 0x118, "IAUR");
_Static_assert(offsetof(struct enet, rx_buffer_size) == 0x188, "MRBR");

#define EVENT_SENT (1u << 27)
#define EVENT_RECEIVED (1u << 25)
#define EVENT_BUS_ERROR (1u << 22)

#define DOORBELL (1u << 24)

#define CONTROL_RESET (1u << 0)
#define CONTROL_ENABLE (1u << 1)
#define CONTROL_GIGABIT (1u << 5)
#define CONTROL_LITTLE_ENDIAN (1u << 8)

#define RX_MII (1u << 2)
#define RX_PROMISCUOUS (1u << 3)
#define RX_RGMII (1u << 6)
#define RX_MAX_FRAME_SHIFT 16

#define TX_FULL_DUPLEX (1u << 2)
#define TX_STORE_AND_FORWARD (1u << 8)

struct descriptor {
    uint16_t length;
    uint16_t flags;
    uint32_t address;
};

#define DESCRIPTOR_DEVICE_OWNS (1u << 15) /* "empty" when receiving, "ready" when sending */
#define DESCRIPTOR_WRAP (1u << 13)
#define DESCRIPTOR_LAST (1u << 11)
#define DESCRIPTOR_APPEND_CRC (1u << 10)
#define DESCRIPTOR_RX_ERRORS 0x37u /* too long, not whole bytes, bad CRC, overrun, truncated */

#define CRC_SIZE 4
#define MAX_FRAME_SIZE 1518
#define RX_BUFFER_SIZE 1536
