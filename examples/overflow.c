/* Renaming an account changes its balance. Why?  Build it with: cc -g overflow.c -o overflow */
#include <stdio.h>
#include <string.h>

struct Account {
    char owner[8];
    long balance;
};

static void rename_owner(struct Account *account, const char *owner) {
    strcpy(account->owner, owner);
}

int main(void) {
    struct Account savings = {"Ada", 100};
    rename_owner(&savings, "Lovelace!!");
    printf("%.8s has %ld\n", savings.owner, savings.balance);
    return 0;
}
