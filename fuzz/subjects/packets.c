/* Bytes in shared memory, a checksum, a table of structs on the heap, and a remainder. */
struct flow { unsigned address; unsigned short port, packets; };
extern unsigned char *frame;
extern struct flow latest;
void forward(unsigned, unsigned long);
static struct flow flows[6];
static const unsigned char classes[8] = { 3, 1, 4, 1, 5, 9, 2, 6 };

static unsigned short checksum(const unsigned char *bytes, unsigned length)
{
    unsigned sum = 0;
    for (unsigned at = 0; at + 1 < length; at += 2)
        sum += bytes[at] << 8 | bytes[at + 1];
    return ~((sum & 0xffff) + (sum >> 16));
}

int protected(unsigned length, int bias)
{
    const unsigned char *bytes = frame;
    if (length < 4 || length > 60)
        return -1;
    unsigned short port = bytes[0] << 8 | bytes[1];
    struct flow *flow = &flows[port & 3];
    if (flow->port != port) {
        flow->port = port;
        flow->address = checksum(bytes + 2, length - 2);
        flow->packets = 0;
    }
    flow->packets++;
    latest.address = flow->address;
    latest.packets = flow->packets;
    forward(classes[port >> 13], port % 10);
    return bias < 0 ? bias >> 3 : (signed char)bytes[3];
}
