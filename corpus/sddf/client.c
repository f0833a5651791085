/*
 * The echo server's client: answers ARP requests, pings and UDP datagrams for one IPv4 address.
 *
 * Every answer is the request with a few fields changed, so it is made by copying the frame and editing the copy.
 * Fragments and IP options are not handled.
 */
#include "config.h"

#define IP_SIZE 4
#define MIN_FRAME_SIZE 60

#define ETHERTYPE_IP 0x0800
#define ETHERTYPE_ARP 0x0806
#define ARP_ETHERNET 1
#define ARP_REQUEST 1
#define ARP_REPLY 2
#define IP_PLAIN_HEADER 0x45 /* version 4, five words */
#define IP_FRAGMENT_BITS 0x3fff
#define IP_HOP_LIMIT 64
#define PROTOCOL_ICMP 1
#define PROTOCOL_UDP 17
#define ICMP_ECHO_REPLY 0
#define ICMP_ECHO_REQUEST 8

/* Headers are made of bytes, because they are big-endian and not aligned. */
struct ethernet {
    uint8_t destination[MAC_SIZE], source[MAC_SIZE], type[2];
};

struct arp_party {
    uint8_t mac[MAC_SIZE], ip[IP_SIZE];
};

struct arp {
    uint8_t hardware[2], protocol[2], hardware_size, protocol_size, operation[2];
    struct arp_party sender, target;
};

struct ip {
    uint8_t version, service, length[2], identity[2], fragment[2], hops, protocol, checksum[2];
    uint8_t source[IP_SIZE], destination[IP_SIZE];
};

struct icmp {
    uint8_t type, code, checksum[2], identity[2], sequence[2];
};

struct udp {
    uint8_t source[2], destination[2], length[2], checksum[2];
};

CONFIGURATION(".client_config") struct client_config config;

static struct link rx;
static struct link tx;

/* An empty buffer to build the next answer in. It is kept when a frame turns out to need none. */
static struct buffer spare;
static bool have_spare;

static uint16_t get16(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

static void set16(uint8_t *bytes, uint16_t value)
{
    bytes[0] = value >> 8;
    bytes[1] = value & 0xff;
}

static bool is_our_ip(const uint8_t *ip)
{
    return get16(ip) == get16(config.ip) && get16(ip + 2) == get16(config.ip + 2);
}

/* The Internet checksum. It is zero for data that holds its own correct checksum. */
static uint16_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t sum = 0;

    for (size_t index = 0; index < size; index++)
        sum += index % 2 ? bytes[index] : bytes[index] << 8;
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return ~sum;
}

/* Each of these turns a request into its answer and returns the answer's size, or zero if there is none. */

static size_t answer_arp(struct arp *arp, size_t size)
{
    if (size < sizeof *arp || get16(arp->hardware) != ARP_ETHERNET || get16(arp->protocol) != ETHERTYPE_IP
        || get16(arp->operation) != ARP_REQUEST || !is_our_ip(arp->target.ip))
        return 0;
    set16(arp->operation, ARP_REPLY);
    arp->target = arp->sender;
    memcpy(arp->sender.mac, config.mac, MAC_SIZE);
    memcpy(arp->sender.ip, config.ip, IP_SIZE);
    return sizeof *arp;
}

static size_t answer_icmp(struct icmp *icmp, size_t size)
{
    if (size < sizeof *icmp || icmp->type != ICMP_ECHO_REQUEST || checksum((uint8_t *)icmp, size) != 0)
        return 0;
    icmp->type = ICMP_ECHO_REPLY;
    set16(icmp->checksum, 0);
    set16(icmp->checksum, checksum((uint8_t *)icmp, size));
    return size;
}

static size_t answer_udp(struct udp *udp, size_t size)
{
    if (size < sizeof *udp || get16(udp->destination) != config.port)
        return 0;
    /* Swapping the ports and the addresses leaves the checksum as it was. */
    set16(udp->destination, get16(udp->source));
    set16(udp->source, config.port);
    return size;
}

static size_t answer_ip(struct ip *ip, size_t size)
{
    if (size < sizeof *ip || ip->version != IP_PLAIN_HEADER || !is_our_ip(ip->destination)
        || (get16(ip->fragment) & IP_FRAGMENT_BITS) || checksum((uint8_t *)ip, sizeof *ip) != 0)
        return 0;

    size_t length = get16(ip->length);
    if (length < sizeof *ip || length > size)
        return 0;

    size_t answered = 0;
    if (ip->protocol == PROTOCOL_ICMP)
        answered = answer_icmp((struct icmp *)(ip + 1), length - sizeof *ip);
    else if (ip->protocol == PROTOCOL_UDP)
        answered = answer_udp((struct udp *)(ip + 1), length - sizeof *ip);
    if (answered == 0)
        return 0;

    memcpy(ip->destination, ip->source, IP_SIZE);
    memcpy(ip->source, config.ip, IP_SIZE);
    ip->hops = IP_HOP_LIMIT;
    set16(ip->checksum, 0);
    set16(ip->checksum, checksum((uint8_t *)ip, sizeof *ip));
    return length;
}

static size_t answer_frame(uint8_t *frame, size_t size)
{
    struct ethernet *header = (struct ethernet *)frame;
    size_t answered = 0;

    if (size < sizeof *header)
        return 0;
    if (get16(header->type) == ETHERTYPE_ARP)
        answered = answer_arp((struct arp *)(header + 1), size - sizeof *header);
    else if (get16(header->type) == ETHERTYPE_IP)
        answered = answer_ip((struct ip *)(header + 1), size - sizeof *header);
    if (answered == 0)
        return 0;

    memcpy(header->destination, header->source, MAC_SIZE);
    memcpy(header->source, config.mac, MAC_SIZE);
    for (size = sizeof *header + answered; size < MIN_FRAME_SIZE; size++)
        frame[size] = 0;
    return size;
}

/* Make sure of a spare buffer, or else ask to be signalled when one comes back. */
static bool find_spare(void)
{
    while (!have_spare) {
        have_spare = queue_take(&tx.free, &spare);
        if (!have_spare && queue_try_sleep(&tx.free))
            return false;
    }
    return true;
}

void init(void)
{
    require_configured(config.magic);
    link_open(&rx, &config.rx);
    link_open(&tx, &config.tx);
    queue_fill(&tx.free, 0, config.tx_pool.buffers);
    microkit_dbg_puts("echo server: ready\n");
}

void notified(microkit_channel channel)
{
    bool sent = false;
    struct buffer request;

    (void)channel;

    while (find_spare()) {
        if (!queue_take(&rx.active, &request)) {
            if (queue_try_sleep(&rx.active))
                break;
            continue;
        }

        uint8_t *frame = config.tx_pool.memory + spare.address;
        memcpy(frame, config.rx_pool.memory + request.address, request.length);
        queue_put(&rx.free, request);

        spare.length = answer_frame(frame, request.length);
        if (spare.length != 0) {
            queue_put(&tx.active, spare);
            have_spare = false;
            sent = true;
        }
    }
    if (sent && queue_claim_signal(&tx.active))
        microkit_deferred_notify(tx.channel);
}
