// A Windows program that crashes, and writes ledger.dmp as it does. The dump was made under Wine:
//   clang --target=x86_64-w64-windows-gnu -g -gcodeview -O0 -fuse-ld=lld -Wl,-s
//     -fdebug-compilation-dir=/src -Wl,--pdb=ledger.pdb ledger.c -o ledger.exe -ldbghelp
#include <windows.h>

#include <dbghelp.h>
#include <string.h>

struct Account {
    const char *owner;
    int balance;
};

static struct Account accounts[] = {{"ada", 120}, {"grace", 75}};

static struct Account *find(const char *owner) {
    for (int i = 0; i < 2; i++)
        if (strcmp(accounts[i].owner, owner) == 0) return &accounts[i];
    return NULL;
}

static void deposit(const char *owner, int amount) {
    struct Account *account = find(owner);
    account->balance += amount;
}

static LONG WINAPI write_dump(EXCEPTION_POINTERS *pointers) {
    HANDLE file = CreateFileA("ledger.dmp", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    MINIDUMP_EXCEPTION_INFORMATION crash = {GetCurrentThreadId(), pointers, FALSE};
    MiniDumpWriteDump(GetCurrentProcess(), GetCurrentProcessId(), file, MiniDumpWithDataSegs,
                      &crash, NULL, NULL);
    CloseHandle(file);
    return EXCEPTION_EXECUTE_HANDLER;
}

int main(void) {
    SetUnhandledExceptionFilter(write_dump);
    deposit("ada", 30);
    deposit("Grace", 45);
    return 0;
}
