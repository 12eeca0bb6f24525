/* An agent for RL-Glue or MORL-Glue that needs no library. It plays at random, and claims the
 * returns that no other of its episodes has beaten.
 *
 *     cc -o glue_agent examples/glue_agent.c
 *     morl generate traveller --count 1 --out problem.jsonl
 *     morl glue serve problem.jsonl --port 4096 --episodes 500 &
 *     ./glue_agent 4096
 */
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { AGENT = 2, INIT = 4, START, STEP, END, CLEANUP, MESSAGE = 10, TERMINATE = 35 };
enum { MOST_BYTES = 1 << 20, MOST_OBJECTIVES = 8, MOST_POINTS = 1000 };

static unsigned char in[MOST_BYTES + 1], out[MOST_BYTES];
static double total[MOST_OBJECTIVES], front[MOST_POINTS][MOST_OBJECTIVES];
static int server, vector, objectives, points, first_action, last_action;

static void fail(const char *why) {
    fprintf(stderr, "glue_agent: %s\n", why);
    exit(1);
}

static uint64_t big_endian(const unsigned char *bytes, int size) {
    uint64_t value = 0;
    while (size--) value = value << 8 | *bytes++;
    return value;
}

static void put_int(int place, int value) {
    uint32_t bytes = htonl((uint32_t)value);
    memcpy(out + 4 * place, &bytes, 4);
}

static void receive(uint64_t size) {
    if (size > MOST_BYTES || (size && recv(server, in, size, MSG_WAITALL) != (ssize_t)size))
        fail("the server left, or sent too much");
    in[size] = 0;
}

/* The payload is in `out`, after two ints. */
static void reply(int code, int size) {
    put_int(0, code);
    put_int(1, size);
    if (send(server, out, 8 + size, 0) != 8 + size) fail("cannot send");
}

static void read_task(const char *spec) {
    const char *count = strstr(spec, "NUMOFOBJECTIVES"), *actions = strstr(spec, "ACTIONS");
    vector = count != NULL;
    objectives = vector ? atoi(count + strlen("NUMOFOBJECTIVES")) : 1;
    points = 0;
    if (objectives > MOST_OBJECTIVES || !actions ||
        sscanf(actions, "ACTIONS INTS (%d %d)", &first_action, &last_action) != 2)
        fail("this agent needs one int as its action, and few objectives");
}

/* In MORL-Glue three counts come before the doubles. */
static void add_reward(void) {
    for (int i = 0; i < objectives; i++) {
        uint64_t bits = big_endian(in + 12 * vector + 8 * i, 8);
        double reward;
        memcpy(&reward, &bits, 8);
        total[i] += reward;
    }
}

static int covers(const double *one, const double *other) {
    for (int i = 0; i < objectives; i++)
        if (one[i] < other[i]) return 0;
    return 1;
}

static void keep_return(void) {
    for (int point = points - 1; point >= 0; point--) {
        if (covers(front[point], total)) return;
        if (covers(total, front[point])) memmove(front[point], front[--points], sizeof total);
    }
    if (points < MOST_POINTS) memcpy(front[points++], total, sizeof total);
}

static int write_front(char *text) {
    int size = 0;
    for (int point = 0; point < points; point++)
        for (int i = 0; i < objectives; i++)
            size += sprintf(text + size, "%s%.17g%s", i ? "," : point ? ",(" : "(", front[point][i],
                            i + 1 < objectives ? "" : ")");
    return size;
}

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET};
    address.sin_port = htons(argc > 1 ? atoi(argv[1]) : 4096);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    for (int tries = 0;; tries++) {
        server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&address, sizeof address) == 0) break;
        if (tries == 60) fail("there is no server");
        close(server);
        sleep(1);
    }
    reply(AGENT, 0);
    for (;;) {
        receive(8);
        int code = (int)big_endian(in, 4), size = 0;
        receive(big_endian(in + 4, 4));
        if (code == TERMINATE) return 0;
        if (code == INIT) read_task((char *)in + 4);
        if (code == START) memset(total, 0, sizeof total);
        if (code == STEP || code == END) add_reward();
        if (code == END) keep_return();
        if (code == START || code == STEP) {
            put_int(2, 1); /* one int, no doubles and no chars */
            put_int(3, 0);
            put_int(4, 0);
            put_int(5, first_action + rand() % (last_action - first_action + 1));
            size = 16;
        }
        if (code == MESSAGE) {
            size = strcmp((char *)in + 4, "getSolutionSet") ? 0 : write_front((char *)out + 12);
            put_int(2, size);
            size += 4;
        }
        reply(code, size);
    }
}
