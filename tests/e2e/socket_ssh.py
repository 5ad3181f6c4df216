"""Stands in for ssh between the nodes of cluster.py, which cannot enter one another's namespaces.

usage: socket_ssh.py DIRECTORY serve HOST
       socket_ssh.py DIRECTORY call [OPTION...] HOST COMMAND...
"""

import os
import socket
import subprocess
import sys
import threading


def answer(connection):
    with connection:
        command, streams, _, _ = socket.recv_fds(connection, 1 << 16, 3)
        named = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
        process = subprocess.Popen(["sh", "-c", command], **named)
        for stream in streams:
            os.close(stream)
        connection.send(bytes([process.wait() & 0xFF]))


def main(directory, role, *words):
    while words[0].startswith("-"):
        words = words[1:]
    path = f"{directory}/sshd-{words[0]}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as own:
        if role == "call":
            own.connect(path)
            socket.send_fds(own, [" ".join(words[1:]).encode()], [0, 1, 2])
            sys.exit(own.recv(1)[0])
        own.bind(path)
        own.listen()
        print("listening", flush=True)
        while True:
            threading.Thread(target=answer, args=(own.accept()[0],)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
