"""One open connection to the gateway for each thread."""

import os
import select
import threading
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from kit.errors import CallError

_local = threading.local()


def post(route: str, body: bytes) -> tuple[int, bytes]:
    """The reply's status and body. There is no time-out, because the gateway may hold a call for long."""
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    connection: HTTPConnection = vars(_local).setdefault(url.netloc, HTTPConnection(url.netloc, timeout=None))
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    try:
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # an idle socket is readable only when the other side has closed it
        connection.request("POST", url.path.rstrip("/") + route, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    except (OSError, HTTPException) as error:
        connection.close()
        raise CallError(f"The gateway did not answer: {error}") from error
