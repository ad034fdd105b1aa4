"""Two transfers at once, and neither ever finishes."""

import threading


class Account:
    def __init__(self, name, balance):
        self.name, self.balance, self.lock = name, balance, threading.Lock()


def transfer(source, target, amount):
    with source.lock:
        both_have_begun.wait()
        print(f"{source.name} pays {target.name}")
        with target.lock:
            source.balance -= amount
            target.balance += amount


def pay_back(source, target, amount):
    transfer(target, source, amount)


both_have_begun = threading.Barrier(2)
ada, grace = Account("ada", 100), Account("grace", 100)
threads = [threading.Thread(target=job, args=(ada, grace, 10)) for job in (transfer, pay_back)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
