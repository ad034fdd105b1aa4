"""Answers one order with its price. Three items should cost 12."""

import socket
import struct
from pathlib import Path

ADDRESS = Path("shop.sock")
PRICE = 4

ADDRESS.unlink(missing_ok=True)
with socket.socket(socket.AF_UNIX) as server:
    server.bind(str(ADDRESS))
    server.listen()
    with server.accept()[0] as client:
        order = client.recv(2)
        (quantity,) = struct.unpack("!H", order)
        client.sendall(str(quantity * PRICE).encode())
ADDRESS.unlink()
