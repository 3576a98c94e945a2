"""Take benchseal's operations and reply to each, with a line of JSON either way."""

import json
import os
import socket
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from memory_operations import Operations
from memory_plugin import FOLDER, NonsenseError

from kit.blame import EXIT_UNDER_TEST
from kit.errors import is_under_test
from kit.memory import StoreError

_GREETING = b"\0"  # no HTTP request starts so, and the port is the gateway's
_MAY_OVERLAP = ("retain", "wait_ready", "recall", "forget_user", "forget_session")

Order = dict[str, Any]


def serve(operations: Operations) -> None:
    """Operations run on the thread that made the memory, as sqlite demands, unless it declares `concurrent`."""
    connection = socket.create_connection(("127.0.0.1", int(os.environ["BENCHSEAL_OPERATIONS"].rpartition(":")[2])))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(_GREETING)
    orders: SimpleQueue[Order] = SimpleQueue()
    writing = threading.Lock()

    def carry_out(order: Order) -> None:
        reply = {"id": order["id"], **_reply_to(order, operations)}
        with writing:
            connection.sendall(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")

    threading.Thread(target=_listen, args=(connection, orders, operations.interrupt), daemon=True).start()
    while (order := operations.while_idle(orders.get))["name"] != "close":
        if order["name"] in _MAY_OVERLAP and operations.is_concurrent:
            threading.Thread(target=carry_out, args=(order,), daemon=True).start()
        else:
            carry_out(order)
    if (reply := _reply_to(order, operations)).get("cause"):
        sys.exit(EXIT_UNDER_TEST if reply["under_test"] else 1)


def _listen(connection: socket.socket, orders: SimpleQueue[Order], interrupt: Callable[[], None]) -> None:
    try:
        for order in map(json.loads, connection.makefile("rb")):
            if order["name"] == "interrupt":
                interrupt()
            else:
                orders.put(order)
    finally:
        threading.Event().wait(5)  # a sandbox that is being killed loses its connections first
        os._exit(1)


def _reply_to(order: Order, operations: Operations) -> Order:
    try:
        return getattr(operations, order["name"])(**order["arguments"]) or {}
    except (Exception, SystemExit) as error:
        operations.show_server_logs()
        is_explained = isinstance(error, StoreError | SystemExit)
        print(error if is_explained else _traceback_from_the_memory(error), file=sys.stderr)
        return {
            "cause": "nonsense" if isinstance(error, NonsenseError) else "raised",
            "message": str(error) if is_explained else f"{type(error).__name__}: {error}",
            "under_test": is_under_test(error),
        }


def _traceback_from_the_memory(error: BaseException) -> str:
    """It starts at the memory's own first line, if it passes through the memory at all."""
    import traceback

    start = error.__traceback__
    while start and not start.tb_frame.f_code.co_filename.startswith(str(FOLDER)):
        start = start.tb_next
    return "".join(traceback.format_exception(type(error), error, start or error.__traceback__)).rstrip()
