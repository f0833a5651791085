#include <copy.c>

#include "mocks.h"

static void receive(uint8_t content)
{
    config.device_pool.memory[BUFFER_SIZE + 59] = content;
    put(config.virtualiser.active, BUFFER_SIZE, 60);
    notified(0);
    assert(take(config.virtualiser.free).address == BUFFER_SIZE);
}

int main(void)
{
    config = (struct copy_config){ CONFIGURED, new_link(0), new_link(1), new_pool(0), new_pool(0) };
    init();

    /* The client gets copies for as long as it has buffers, and one signal for them all. */
    for (int index = 0; index <= CAPACITY; index++)
        receive(100 + index);
    assert(signals[1] == 1 && drops.frames == 1);
    for (int index = 0; index < CAPACITY; index++) {
        struct buffer copy = take(config.client.active);
        assert(copy.length == 60 && config.client_pool.memory[copy.address + 59] == 100 + index);
    }

    /* Offers outside its pool are passed over. */
    put(config.client.free, CAPACITY * BUFFER_SIZE, 0);
    put(config.client.free, 7, 0);
    put(config.client.free, 0, 0);
    receive(42);
    assert(take(config.client.active).address == 0 && config.client_pool.memory[59] == 42 && drops.bad_offsets == 2);
}
