/* Submits certificates to the monitor over its Unix socket, as docs/protocol.md describes.
 *
 *     cc -o client client.c && ./client SOCKET CERTIFICATE...
 *
 * A certificate is sent as it is. For the train to move, its image needs `time_us`: when the
 * picture was taken, in microseconds of UTC since 1970. Read CLOCK_REALTIME where you take the
 * picture, never where you send it, or the monitor cannot tell that it is old.
 *
 * Prints each reply's JSON. Exit status: 0 all accepted, 1 one rejected, 2 could not run.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

enum { HELLO = 1, PING, PONG, CERTIFICATE, VERDICT, REFUSAL };
enum { KIND = 5, LENGTH = 8, NONCE = 12, SEQUENCE = 28, STAMP = 36, FIELDS = 44, HEADER = 48 };
enum { TRAILER = 4, MAX_REPLY = 16 << 20 };

static int monitor;
static uint8_t last[HEADER];                /* the header of the monitor's last message */
static uint8_t reply[MAX_REPLY + TRAILER];  /* and its payload, ended by a zero byte */
static uint64_t sequence;

static void require(int condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "client: %s\n", problem);
        exit(2);
    }
}

static uint32_t crc32(uint32_t crc, const uint8_t *bytes, size_t count) {
    static uint32_t table[256];
    if (!table[1])
        for (uint32_t byte = 0; byte < 256; byte++) {
            table[byte] = byte;
            for (int bit = 0; bit < 8; bit++)
                table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xEDB88320 : 0);
        }
    for (crc = ~crc; count--; bytes++)
        crc = table[(crc ^ *bytes) & 0xFF] ^ crc >> 8;
    return ~crc;
}

static void put(uint8_t *at, int count, uint64_t number) {
    for (; count--; number >>= 8)
        at[count] = (uint8_t)number;
}

static uint64_t get(const uint8_t *at, int count) {
    uint64_t number = 0;
    while (count--)
        number = number << 8 | *at++;
    return number;
}

static void read_all(uint8_t *bytes, size_t count) {
    require(recv(monitor, bytes, count, MSG_WAITALL) == (ssize_t)count, "no reply");
}

/* After a failure, the refusal that is read next says why. */
static void send_all(const uint8_t *bytes, size_t count) {
    for (ssize_t sent; count && (sent = send(monitor, bytes, count, MSG_NOSIGNAL)) > 0;)
        bytes += sent, count -= (size_t)sent;
}

static size_t receive(int kind) {
    read_all(last, HEADER);
    uint32_t crc = crc32(0, last, FIELDS);
    require(!memcmp(last, "RAIL\1", 5) && get(last + FIELDS, 4) == crc, "bad header");
    require(get(last + KIND + 1, 2) == 0, "the monitor wants a key");
    size_t length = get(last + LENGTH, 4);
    require(length <= MAX_REPLY, "reply too long");
    read_all(reply, length + TRAILER);
    require(get(reply + length, TRAILER) == crc32(crc, reply, length), "bad trailer");
    reply[length] = 0;
    require(last[KIND] != REFUSAL, (char *)reply);
    require(last[KIND] == kind, "unexpected kind of message");
    return length;
}

/* Returns what follows the request's trailer in the reply. */
static const char *ask(int kind, const uint8_t *payload, size_t length, int reply_kind) {
    uint8_t header[HEADER], trailer[TRAILER];
    memcpy(header, last, HEADER); /* magic, version, nonce and stamp are echoed */
    header[KIND] = (uint8_t)kind;
    put(header + LENGTH, 4, length);
    put(header + SEQUENCE, 8, ++sequence);
    uint32_t crc = crc32(0, header, FIELDS);
    put(header + FIELDS, 4, crc);
    put(trailer, TRAILER, crc32(crc, payload, length));
    send_all(header, HEADER);
    send_all(payload, length);
    send_all(trailer, TRAILER);

    int bound = receive(reply_kind) >= TRAILER && !memcmp(reply, trailer, TRAILER);
    bound = bound && !memcmp(last + NONCE, header + NONCE, STAMP - NONCE); /* and the sequence */
    require(bound, "the reply belongs to another request");
    return (char *)reply + TRAILER;
}

static uint8_t *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, 0, SEEK_END), "cannot open a certificate");
    *length = (size_t)ftell(file);
    require(*length <= UINT32_MAX, "a certificate is too long");
    rewind(file);
    uint8_t *bytes = malloc(*length + 1);
    require(bytes && fread(bytes, 1, *length, file) == *length, "cannot read a certificate");
    fclose(file);
    return bytes;
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval timeout = {.tv_sec = 10};
    require(argc > 2 && strlen(argv[1]) < sizeof address.sun_path, "usage: SOCKET CERTIFICATE...");
    strcpy(address.sun_path, argv[1]);
    monitor = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(monitor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(monitor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    require(!connect(monitor, (struct sockaddr *)&address, sizeof address), "cannot connect");
    receive(HELLO);

    int status = 0;
    for (int index = 2; index < argc; index++) {
        size_t length;
        uint8_t *certificate = read_file(argv[index], &length), noise[16];
        require(getrandom(noise, sizeof noise, 0) == sizeof noise, "no random bytes");
        ask(PING, noise, sizeof noise, PONG); /* for a fresh stamp */
        const char *json = ask(CERTIFICATE, certificate, length, VERDICT);
        puts(json);
        status |= strncmp(json, "[{\"accepted\":true", 17) != 0;
        free(certificate);
    }
    return status;
}
