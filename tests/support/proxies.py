"""A relay on loopback in front of one port of a test's own. It connects to nothing else."""

import socket
import socketserver
import threading
from contextlib import suppress
from select import select


class Relay(socketserver.ThreadingTCPServer):
    """`speaks` is "tcp", or the proxy protocol that clients start with: "socks5" or "http"."""

    request_queue_size = 128

    def __init__(self, port, speaks="tcp"):
        super().__init__(("127.0.0.1", 0), None)
        self._target, self._speaks = port, speaks
        self._closed, self._generation = False, 0
        self.port, self.connections = self.server_address[1], 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def silence(self):
        """Have the open connections drop all data and stay open, as after a lost NAT entry."""
        self._generation += 1

    def finish_request(self, client, _):
        self.connections += 1
        born = self._generation
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._speaks == "socks5":
                for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):  # no login; connected
                    client.recv(512)
                    client.sendall(answer)
            while not self._closed:
                heard = [client, server] if born == self._generation else [client]
                for source in select(heard, [], [], 0.2)[0]:
                    if not (data := source.recv(2**16)):
                        return
                    if born == self._generation:
                        (server if source is client else client).sendall(data)

    def __exit__(self, *_):
        self._closed = True
        self.shutdown()
        self.server_close()
