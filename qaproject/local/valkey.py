"""The private Valkey. It only wakes workers, so it keeps nothing on disk."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from qaproject.local import servers
from qaproject.local.environment import valkey_socket
from qaproject.local.process import Process


def answers() -> bool:
    try:
        with redis.Redis(
            unix_socket_path=str(valkey_socket()), socket_timeout=2, retry=Retry(NoBackoff(), 0)
        ) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


class Valkey:
    def __init__(self) -> None:
        self.process = Process("valkey")

    def start(self) -> None:
        socket = valkey_socket()
        settings = {
            "port": "0",
            "unixsocket": str(socket),
            "unixsocketperm": "700",
            "dir": str(socket.parent),
            "save": "",
            "loglevel": "warning",
        }
        flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
        self.process.start([servers.program("valkey-server"), *flags], env={"LC_ALL": "C"})
