// Orders three items from server.py, and prints what they cost.
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "shop.sock"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    while (connect(server, (struct sockaddr *)&address, sizeof address) != 0) usleep(10000);

    uint16_t quantity = 3;
    char cost[16] = "";
    send(server, &quantity, sizeof quantity, 0);
    recv(server, cost, sizeof cost - 1, 0);
    printf("%d items cost %s\n", quantity, cost);
    return 0;
}
