#include <virt_rx.c>

#include "mocks.h"

#define DMA 0x10000

static uint64_t receive(const char *destination)
{
    uint64_t address = take(config.driver.free).address;
    memcpy(config.pool.memory + address - DMA, destination, MAC_SIZE);
    put(config.driver.active, address, 60);
    notified(0);
    return address - DMA;
}

static void give_back(int client, uint64_t offset)
{
    put(config.clients[client].link.free, offset, 0);
    notified(1 + client);
}

int main(void)
{
    config = (struct virt_rx_config){
        CONFIGURED, 2, new_link(0), new_pool(DMA), { { new_link(1), "\2aaaaa" }, { new_link(2), "\2aaaab" } },
    };
    struct ring *first = config.clients[0].link.active, *second = config.clients[1].link.active;
    init();
    assert(length(config.driver.free) == CAPACITY && signals[0] == 1);

    /* A frame goes to its addressee alone, and one for nobody goes straight back. */
    uint64_t private = receive("\2aaaab");
    assert(length(first) == 0 && take(second).address == private && signals[2] == 1);
    assert(cache_start == (uintptr_t)config.pool.memory + private && cache_end == cache_start + 60);
    receive("\2aaaac");
    assert(length(first) + length(second) == 0 && length(config.driver.free) == CAPACITY - 1);

    /* A broadcast goes to both. The second client has not asked for another signal. */
    uint64_t shared = receive("\xff\xff\xff\xff\xff\xff");
    assert(take(first).address == shared && take(second).address == shared);
    assert(signals[1] == 1 && signals[2] == 1);

    /* Returning a buffer twice, another's buffer or no buffer at all frees nothing. */
    give_back(0, shared);
    give_back(0, shared);
    give_back(0, private);
    give_back(1, private + 1);
    give_back(1, CAPACITY * BUFFER_SIZE);
    assert(length(config.driver.free) == CAPACITY - 2 && drops.bad_returns == 4);
    give_back(1, shared);
    give_back(1, private);
    assert(length(config.driver.free) == CAPACITY);
}
