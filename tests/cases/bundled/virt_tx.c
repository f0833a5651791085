#include <virt_tx.c>

#include "mocks.h"

int main(void)
{
    config = (struct virt_tx_config){
        CONFIGURED, 2, new_link(0), { { new_link(1), new_pool(0x20000) }, { new_link(2), new_pool(0x10000) } },
    };
    struct link_config *first = &config.clients[0].link, *second = &config.clients[1].link;
    init();

    /* Bad offsets and lengths come straight back. */
    put(first->active, 1, 60);
    put(first->active, CAPACITY * BUFFER_SIZE, 60);
    put(first->active, 0, 0);
    put(first->active, 0, MAX_SENT_SIZE + 1);
    notified(1);
    assert(length(config.driver.active) == 0 && signals[0] == 0 && signals[1] == 1);
    for (int index = 0; index < 4; index++)
        take(first->free);

    /* When the driver's queue is full, a frame waits and is not lost. */
    for (int index = 0; index < CAPACITY; index++)
        put(first->active, index * BUFFER_SIZE, 60);
    put(second->active, BUFFER_SIZE, 100);
    notified(1);
    assert(length(config.driver.active) == CAPACITY && length(second->active) == 1 && signals[0] == 1);

    /* Each sent buffer returns to its owner. */
    for (int index = 0; index < CAPACITY; index++)
        put(config.driver.free, take(config.driver.active).address, 0);
    notified(0);
    assert(length(first->free) == CAPACITY && length(second->free) == 0);
    struct buffer waited = take(config.driver.active);
    assert(waited.address == 0x10000 + BUFFER_SIZE && waited.length == 100);
    assert(cache_start == (uintptr_t)config.clients[1].pool.memory + BUFFER_SIZE && cache_end == cache_start + 100);
    put(config.driver.free, waited.address, 0);
    notified(0);
    assert(take(second->free).address == BUFFER_SIZE && signals[2] == 1);
}
