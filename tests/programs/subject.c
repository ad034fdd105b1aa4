#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Point { int x, y; };

int total(int count, int rate) {
    int acc = 0; // first of total
    for (int price = 1; price <= count; price++) {
        acc += price * rate; // loop
    }
    return acc; // return
}

int look(void) {
    struct Point point = {3, 4};
    struct Point *pointer = &point;
    static int big[1000000];
    for (int i = 0; i < 1000000; i++) big[i] = i;
    return pointer->x + big[0]; // look
}

void crash(int depth) {
    *(volatile int *)0 = depth; // crash
}

void spin(void) {
    long ticks = 0;
    puts("spinning");
    fflush(stdout);
    for (;;) {
        ticks += 1; // spin
        usleep(5000);
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    char name[64];
    if (!strcmp(mode, "look")) look();
    if (!strcmp(mode, "crash")) crash(7);
    if (!strcmp(mode, "abort")) abort(); // abort
    if (!strcmp(mode, "spin")) spin();
    if (!strcmp(mode, "ask")) {
        printf("name? ");
        fflush(stdout);
        if (scanf("%63s", name) == 1) printf("hello %s %s %s\n", name, getenv("GREETING"), argv[2]);
    }
    int result = total(6, 2); // call
    printf("result %d\n", result); // after
    return 3;
}
