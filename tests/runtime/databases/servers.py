"""Real servers on loopback, in temporary folders."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil
import psycopg
import pymysql

from tests.support import missing, wait_for

PASSWORD = "s3cret-pw"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name, *folders):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders])) or missing(name)


@dataclass
class Server:
    port: int
    folder: str
    command: list[str]
    connect: Any
    options: dict[str, Any]
    process: Any = None

    def start(self):
        self.process = subprocess.Popen(self.command, **self.options)

        def answers():
            assert self.process.poll() is None
            with suppress(psycopg.Error, pymysql.Error), closing(self.connect(self.folder)):
                return True

        wait_for(answers)

    def kill(self):
        """As a power cut would: PostgreSQL's children would otherwise finish what they are doing."""
        (parent := psutil.Process(self.process.pid)).suspend()
        children = parent.children(recursive=True)
        for process in (*children, parent):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


@contextmanager
def server(port, prepare, start, connect, stop):
    """Neither server runs as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tjob-db-") as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(prepare(folder), check=True, **quietly)
        running = Server(port, folder, start(folder), connect, quietly)
        try:
            running.start()
            yield running
        finally:
            running.process.send_signal(stop)
            running.process.wait()


@contextmanager
def postgres():
    folders, port = glob.glob("/usr/lib/postgresql/*/bin"), free_port()
    initdb, daemon = program("initdb", *folders), program("postgres", *folders)
    with server(
        port,
        lambda folder: [initdb, "-D", "data", "-U", "etl", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"],
        lambda folder: [daemon, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder, "-F"],
        lambda folder: psycopg.connect(host="127.0.0.1", port=port, user="etl", dbname="postgres"),
        signal.SIGINT,
    ) as running:
        yield running


@contextmanager
def mariadb():
    install, daemon, port = program("mariadb-install-db"), program("mariadbd", "/usr/sbin"), free_port()

    def own(folder):
        return ["--no-defaults", f"--datadir={folder}/data"]

    def connect(folder):
        return pymysql.connect(unix_socket=f"{folder}/socket", user="root")

    with server(
        port,
        lambda folder: [install, *own(folder), "--auth-root-authentication-method=normal", "--skip-test-db"],
        lambda folder: [
            daemon,
            *own(folder),
            f"--socket={folder}/socket",
            "--bind-address=127.0.0.1",
            f"--port={port}",
        ],
        connect,
        signal.SIGKILL,
    ) as running:
        with closing(connect(running.folder)) as root:
            root.query(f"GRANT ALL ON *.* TO etl@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")
        yield running
