/* Drives lwIP's pools and buffers, then UDP and TCP between two interfaces on a wire that loses frames. */
#include "lwip/etharp.h"
#include "lwip/init.h"
#include "lwip/memp.h"
#include "lwip/tcp.h"
#include "lwip/timeouts.h"
#include "lwip/udp.h"
#include "netif/ethernet.h"

int printf(const char *format, ...);

#define TOTAL 50000
#define SLOTS 128

static struct netif ends[2];
static struct { int to; u16_t length; u8_t bytes[1600]; } wire[SLOTS];
static u32_t now, carried, delivered, lost, on_wire, sent, echoed, received, closed, datagrams;

u32_t sys_now(void) { return now; }
int sddf_printf_(const char *format, ...) { return printf("lwIP says: %s\n", format); }

static u32_t mixed(u32_t hash, const struct pbuf *p)
{
    for (u16_t at = 0; at < p->tot_len; at++)
        hash = hash * 33 + pbuf_get_at(p, at);
    return hash;
}

static void pools(void)
{
    void *blocks[64];
    int count = 0;
    while (count < 64 && (blocks[count] = memp_malloc(MEMP_UDP_PCB)))
        count++;
    printf("pool: %d blocks, %ld apart\n", count, (long)((char *)blocks[0] - (char *)blocks[1]));
    while (count)
        memp_free(MEMP_UDP_PCB, blocks[--count]);

    for (int n = 0; n < 16; n++)
        blocks[n] = mem_malloc(n * 97 + 1);
    for (int n = 1; n < 16; n += 2)
        mem_free(blocks[n]);
    for (int n = 1; n < 16; n += 2) {
        blocks[n] = mem_trim(mem_calloc(n, 60), n * 30);
        printf("%ld ", (long)((char *)blocks[n] - (char *)blocks[0]));
    }
    for (int n = 0; n < 16; n++)
        mem_free(blocks[n]);
    printf("\n");
}

static void buffers(void)
{
    struct pbuf *chain = pbuf_alloc(PBUF_TRANSPORT, 4000, PBUF_POOL), *tail = pbuf_alloc(PBUF_RAW, 10, PBUF_RAM);
    for (u16_t at = 0; at < 4000; at++)
        pbuf_put_at(chain, at, at * 7);
    pbuf_take(tail, "0123456789", 10);
    pbuf_cat(chain, tail);
    printf("chain: %u pieces, found at %u, ", pbuf_clen(chain), pbuf_memfind(chain, "345", 3, 0));
    pbuf_remove_header(chain, 13);
    pbuf_realloc(chain, 2001);
    struct pbuf *copy = pbuf_clone(PBUF_RAW, PBUF_RAM, chain);
    printf("%u %u, ", mixed(0, chain), mixed(0, copy));
    printf("freed %u\n", pbuf_free(chain) + pbuf_free(copy));
}

static err_t transmit(struct netif *from, struct pbuf *p)
{
    on_wire = mixed(on_wire, p);
    if (sent && (carried + lost) % 23 == 22) {
        lost++;
        return ERR_OK;
    }
    if (carried - delivered == SLOTS)
        return ERR_MEM;
    wire[carried % SLOTS].to = from == &ends[0];
    wire[carried % SLOTS].length = pbuf_copy_partial(p, wire[carried % SLOTS].bytes, p->tot_len, 0);
    carried++;
    return ERR_OK;
}

static void run(int ticks)
{
    while (ticks--) {
        for (; delivered != carried; delivered++) {
            struct netif *to = &ends[wire[delivered % SLOTS].to];
            struct pbuf *p = pbuf_alloc(PBUF_RAW, wire[delivered % SLOTS].length, PBUF_POOL);
            pbuf_take(p, wire[delivered % SLOTS].bytes, p->tot_len);
            to->input(p, to);
        }
        now += 50;
        sys_check_timeouts();
    }
}

static err_t start(struct netif *end)
{
    end->output = etharp_output;
    end->linkoutput = transmit;
    end->mtu = 1500;
    end->hwaddr_len = ETH_HWADDR_LEN;
    end->hwaddr[5] = 2 + (end == &ends[1]);
    end->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP | NETIF_FLAG_ETHERNET | NETIF_FLAG_LINK_UP;
    return ERR_OK;
}

static void on_datagram(void *unused, struct udp_pcb *pcb, struct pbuf *p, const ip_addr_t *from, u16_t port)
{
    printf("udp: %u bytes from %s:%u, %u\n", p->tot_len, ipaddr_ntoa(from), port, mixed(datagrams++, p));
    pbuf_free(p);
}

static err_t echo(void *unused, struct tcp_pcb *pcb, struct pbuf *p, err_t fault)
{
    if (!p)
        return closed++, tcp_close(pcb);
    for (struct pbuf *piece = p; piece; piece = piece->next)
        tcp_write(pcb, piece->payload, piece->len, TCP_WRITE_FLAG_COPY);
    tcp_recved(pcb, p->tot_len);
    pbuf_free(p);
    return ERR_OK;
}

static err_t on_accept(void *unused, struct tcp_pcb *pcb, err_t fault)
{
    tcp_recv(pcb, echo);
    return ERR_OK;
}

static err_t collect(void *unused, struct tcp_pcb *pcb, struct pbuf *p, err_t fault)
{
    if (p) {
        echoed = mixed(echoed, p);
        received += p->tot_len;
        tcp_recved(pcb, p->tot_len);
        pbuf_free(p);
    }
    return ERR_OK;
}

int main(void)
{
    lwip_init();
    pools();
    buffers();
    ip4_addr_t addresses[2], mask;
    ip4addr_aton("255.255.255.0", &mask);
    for (int n = 0; n < 2; n++) {
        IP4_ADDR(&addresses[n], 10, 0, 0, n + 1);
        netif_set_up(netif_add(&ends[n], &addresses[n], &mask, IP4_ADDR_ANY4, NULL, start, ethernet_input));
    }

    struct udp_pcb *listener = udp_new(), *talker = udp_new();
    udp_bind(listener, &addresses[1], 7);
    udp_recv(listener, on_datagram, NULL);
    for (u16_t length = 10; length < 5000; length *= 20) { /* the last is sent in fragments */
        struct pbuf *p = pbuf_alloc(PBUF_TRANSPORT, length, PBUF_RAM);
        for (u16_t at = 0; at < length; at++)
            pbuf_put_at(p, at, at ^ length);
        udp_sendto_if(talker, p, &addresses[1], 7, &ends[0]);
        pbuf_free(p);
        run(2);
    }

    struct tcp_pcb *server = tcp_new(), *client = tcp_new();
    tcp_bind(server, &addresses[1], 7);
    tcp_bind_netif(server, &ends[1]);
    tcp_accept(tcp_listen(server), on_accept);
    tcp_bind_netif(client, &ends[0]);
    tcp_recv(client, collect);
    tcp_connect(client, &addresses[1], 7, NULL);
    run(4);
    u32_t expected = 0;
    for (int round = 0; received < TOTAL && round < 2000; round++) {
        u8_t bytes[2500];
        for (u32_t at = 0; at < sizeof bytes; at++)
            bytes[at] = (sent + at) % 251;
        if (sent < TOTAL && tcp_write(client, bytes, sizeof bytes, TCP_WRITE_FLAG_COPY) == ERR_OK) {
            for (u32_t at = 0; at < sizeof bytes; at++)
                expected = expected * 33 + bytes[at];
            sent += sizeof bytes;
        }
        tcp_output(client);
        run(1);
    }
    tcp_close(client);
    run(200);
    printf("tcp: %u bytes echoed, %s, %u closed\n", received, echoed == expected ? "intact" : "damaged", closed);
    printf("wire: %u frames, %u lost, %u\n", carried, lost, on_wire);
    return 0;
}
