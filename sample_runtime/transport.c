#include "sample_runtime/transport.h"

#include "sample_runtime/fatal.h"
#include "sample_runtime/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* A message travels as datagrams, each of its header and the next chunk of its payload. */
enum { CHUNK_BYTES = 32 * 1024, DATAGRAMS_PER_POLL = 256 };

struct outgoing {
    struct outgoing *next;
    struct header header;
    const char *payload;
    int64_t sent;
    void *token;
};

struct peer {
    int socket;
    struct outgoing *first, *last; /* waiting for room in the peer's inbox */
    char *incoming;                /* the payload that is arriving from it */
    int64_t received;
};

static struct transport_callbacks callbacks;
static struct peer *peers;
static int own_rank, peer_count, queued_count;
static int inbox, launcher = -1;

/* One sleeping thread watches the sockets, and any others wait for it to tell them. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static bool watching;
static int doorbell;

void transport_lock(void)
{
    pthread_mutex_lock(&lock);
}

void transport_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void transport_wake(void)
{
    if (watching)
        eventfd_write(doorbell, 1);
    pthread_cond_broadcast(&woken);
}

/* ---- Joining and leaving the job ---- */

static int number_variable(const char *name, int low, int high)
{
    const char *text = getenv(name);
    int value = text ? atoi(text) : -1;
    if (value < low || value > high)
        fatal("%s is not as mpiq-sample-run set it. Pass the environment on unchanged.", name);
    return value;
}

static int take_socket(char **list)
{
    int socket = strtol(*list, list, 10);
    int type = 0;
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    if (type != SOCK_SEQPACKET)
        fatal("the sockets from mpiq-sample-run are gone. A wrapper must leave open files open.");
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return socket;
}

/* Tools find MPI jobs by what processes map, and this library is linked statically. */
static void map_marker(void)
{
    int marker = memfd_create("mpiq-sample", MFD_CLOEXEC);
    if (marker < 0 || mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, marker, 0) == MAP_FAILED)
        fatal("cannot map memory: %s", strerror(errno));
    close(marker);
}

void transport_open(struct transport_callbacks given, int *rank, int *size)
{
    char *sockets = getenv(SOCKETS_VARIABLE);
    callbacks = given;
    *size = peer_count = sockets ? number_variable(SIZE_VARIABLE, 1, MAX_RANKS) : 1;
    *rank = own_rank = sockets ? number_variable(RANK_VARIABLE, 0, peer_count - 1) : 0;
    peers = allocate(peer_count * sizeof *peers);
    if (sockets) {
        launcher = take_socket(&sockets);
        inbox = take_socket(&sockets);
        for (int i = 0; i < peer_count; i++)
            peers[i].socket = take_socket(&sockets);
    } else {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
            fatal("cannot make a socket: %s", strerror(errno));
        inbox = ends[0];
        peers[0].socket = ends[1];
    }
    doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (doorbell < 0)
        fatal("cannot make an eventfd: %s", strerror(errno));
    map_marker();
}

void transport_close(void)
{
    while (queued_count > 0)
        transport_sleep();
    shutdown(inbox, SHUT_RD);
    close(inbox);
    close(doorbell);
    for (int i = 0; i < peer_count; i++) {
        close(peers[i].socket);
        free(peers[i].incoming);
    }
    free(peers);
}

void transport_abort(int status)
{
    fflush(NULL);
    send(launcher, &status, sizeof status, MSG_NOSIGNAL | MSG_DONTWAIT);
    _exit(status);
}

/* ---- Sending ---- */

static size_t chunk_bytes(const struct header *header, int64_t done)
{
    int64_t left = header->payload_bytes - done;
    return left < CHUNK_BYTES ? left : CHUNK_BYTES;
}

/* False if the peer's inbox fills up first. What is sent to a process that has ended is lost. */
static bool send_chunks(int socket, struct outgoing *message)
{
    do {
        size_t bytes = chunk_bytes(&message->header, message->sent);
        struct iovec parts[] = {{&message->header, sizeof message->header},
                                {bytes ? (char *)message->payload + message->sent : NULL, bytes}};
        struct msghdr datagram = {.msg_iov = parts, .msg_iovlen = 2};
        if (sendmsg(socket, &datagram, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
            if (errno == EAGAIN)
                return false;
            if (errno != EPIPE && errno != ECONNRESET)
                fatal("cannot send a message: %s", strerror(errno));
        }
        message->sent += bytes;
    } while (message->sent < message->header.payload_bytes);
    return true;
}

static void flush(struct peer *peer)
{
    while (peer->first && send_chunks(peer->socket, peer->first)) {
        struct outgoing *message = peer->first;
        peer->first = message->next;
        queued_count--;
        if (message->token)
            callbacks.left(message->token);
        free(message);
    }
}

void transport_send(int process, struct header header, const void *payload, void *token)
{
    struct peer *peer = &peers[process];
    struct outgoing *message = allocate(sizeof *message);
    header.process = own_rank;
    *message = (struct outgoing){.header = header, .payload = payload, .token = token};
    *(peer->first ? &peer->last->next : &peer->first) = message;
    peer->last = message;
    queued_count++;
    flush(peer);
    if (peer->first)
        transport_wake(); /* the watching thread has one more socket to watch */
}

/* ---- Receiving ---- */

static bool receive_chunk(void)
{
    static struct {
        struct header header;
        char chunk[CHUNK_BYTES];
    } datagram;
    if (recv(inbox, &datagram, sizeof datagram, MSG_DONTWAIT) <= 0)
        return false;

    struct header header = datagram.header;
    struct peer *peer = &peers[header.process];
    if (!peer->incoming)
        peer->incoming = allocate(header.payload_bytes);
    size_t bytes = chunk_bytes(&header, peer->received);
    memcpy(peer->incoming + peer->received, datagram.chunk, bytes);
    peer->received += bytes;
    if (peer->received == header.payload_bytes) {
        char *payload = peer->incoming;
        peer->incoming = NULL;
        peer->received = 0;
        callbacks.arrived(&header, payload);
    }
    return true;
}

void transport_poll(void)
{
    for (int i = 0; i < peer_count && queued_count > 0; i++)
        flush(&peers[i]);
    /* The limit keeps a fast sender from holding this process here for ever. */
    for (int i = 0; i < DATAGRAMS_PER_POLL && receive_chunk(); i++)
        continue;
}

void transport_sleep(void)
{
    if (watching) {
        pthread_cond_wait(&woken, &lock);
        return;
    }
    static struct pollfd watched[3 + MAX_RANKS];
    int count = 0;
    watched[count++] = (struct pollfd){.fd = launcher};
    watched[count++] = (struct pollfd){.fd = inbox, .events = POLLIN};
    watched[count++] = (struct pollfd){.fd = doorbell, .events = POLLIN};
    for (int i = 0; i < peer_count && queued_count > 0; i++)
        if (peers[i].first)
            watched[count++] = (struct pollfd){.fd = peers[i].socket, .events = POLLOUT};

    watching = true;
    transport_unlock();
    poll(watched, count, -1);
    transport_lock();
    watching = false;

    if (watched[0].revents)
        fatal("mpiq-sample-run has ended");
    if (watched[2].revents)
        eventfd_read(doorbell, &(eventfd_t){0});
    transport_poll();
    transport_wake(); /* another thread may have to take over the watch */
}
