"""Real servers on sockets of their own, each with a client that checks every answer."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

NGINX_CONFIGURATION = """
daemon off; worker_processes 2; pid nginx.pid; error_log stderr warn; {user}
events {{}}
http {{
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen unix:{socket}; location / {{ return 200 "<$uri>"; }} }}
}}
"""

PYTHON_SERVER = """
import socketserver, sqlite3, sys, zlib
class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        database = sqlite3.connect(":memory:")
        for line in self.rfile:
            (doubled,) = database.execute("select 2 * ?", (int(line),)).fetchone()
            self.wfile.write(zlib.decompress(zlib.compress(b"%d\\n" % doubled)))
socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
"""


@dataclass
class Kind:
    command: Callable[[Path], list[str]]
    exchange: Callable[[int], tuple[str, str]]  # a request, and how its answer ends
    windows: list[list[str]]  # options of record, which take turns; each must see calls
    options: list[str] = field(default_factory=list)


def nginx_command(path: Path) -> list[str]:
    user = "user nobody nogroup;" if os.geteuid() == 0 else ""
    (path.parent / "nginx.conf").write_text(NGINX_CONFIGURATION.format(socket=path, user=user))
    return ["/usr/sbin/nginx", "-e", "stderr", "-p", str(path.parent), "-c", "nginx.conf"]


KINDS = {
    "memcached": Kind(
        lambda path: ["/usr/bin/memcached", "-s", str(path), "-t", "2", "-u", "root"],
        lambda n: (f"set k 0 0 9 noreply\r\n{n:09}\r\nget k\r\n", f"{n:09}\r\nEND\r\n"),
        [["-w", "posix", "-w", "pthread"], ["--probe", "libevent*:*"], ["-w", "imports", "--sample", "500"]]),
    "redis": Kind(
        lambda path: ["/usr/bin/redis-server", "--port", "0", "--unixsocket", str(path), "--save", ""],
        lambda n: (f"SET k {n}\r\nGET k\r\n", f"\r\n{n}\r\n"),
        [["--probe", "*Command,lookupKey*,dict*"], ["-w", "malloc", "-w", "posix", "-m", "stream"], ["-w", "imports", "--sample", "500"]]),
    "nginx": Kind(
        nginx_command,
        lambda n: (f"GET /{n} HTTP/1.1\r\nHost: test\r\n\r\n", f"</{n}>"),
        [["--probe", "ngx_http_*"], ["-w", "posix", "--args"], ["-w", "imports", "--sample", "500"]],
        ["--children"]),
    "python": Kind(
        lambda path: [sys.executable, "-c", PYTHON_SERVER, str(path)],
        lambda n: (f"{n}\n", f"{2 * n}\n"),
        [["-w", "sqlite3", "-w", "zlib"], ["--probe", "libsqlite3:*"], ["-w", "malloc", "--sample", "500"]]),
}


class Server:
    """It is under load from when it is entered until it is left."""

    def __init__(self, kind: Kind, folder: Path) -> None:
        self.kind = kind
        self.path = folder / "socket"
        self.process = subprocess.Popen(kind.command(self.path), cwd=folder, stdout=subprocess.DEVNULL)
        self.answered = 0
        self.failure = ""
        self.is_loaded = True
        self.client = threading.Thread(target=self.load)

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(30)
        while connection.connect_ex(str(self.path)) != 0 and self.process.poll() is None:
            time.sleep(0.01)
        return connection

    def load(self) -> None:
        with self.connect() as connection:
            while self.is_loaded and not self.failure:
                request, ending = self.kind.exchange(self.answered)
                answer = b""
                try:
                    connection.sendall(request.encode())
                    while not answer.endswith(ending.encode()):
                        piece = connection.recv(4096)
                        answer += piece
                        if not piece:
                            raise ConnectionError("the server has hung up")
                except OSError as error:
                    self.failure = f"request {self.answered}: {error}, after {answer!r}"
                self.answered += 1

    def pids(self) -> list[int]:
        pid = self.process.pid
        return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]

    def __enter__(self) -> "Server":
        self.client.start()
        while self.answered < 100 and not self.failure:
            time.sleep(0.01)
        return self

    def __exit__(self, *unused: object) -> None:
        self.is_loaded = False
        self.client.join()
        self.process.terminate()
        self.process.wait()
