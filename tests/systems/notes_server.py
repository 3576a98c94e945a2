"""An MCP server on the official SDK that speaks only revision 2026-07-28. Give it a port to serve over HTTP."""

import os
import sqlite3
import sys

from mcp import MCPError
from mcp.server.mcpserver import MCPServer


async def without_handshake(context, call_next):
    if context.method == "initialize":
        raise MCPError(-32601, "Method not found")
    return await call_next(context)


server = MCPServer("notes", middleware=[without_handshake], log_level="WARNING")
notes = sqlite3.connect(os.environ["NOTES"], isolation_level=None)
notes.execute("PRAGMA secure_delete = ON")
notes.execute("CREATE TABLE IF NOT EXISTS notes (user, session, text)")


@server.tool()
async def add(user: str, session: str, text: str) -> str:
    notes.execute("INSERT INTO notes VALUES (?, ?, ?)", (user, session, text))
    return "Noted."


@server.tool()
async def find(user: str, query: str) -> str:
    if os.environ.get("FAILS_ON", "\0") in query:
        return "The index is being rebuilt"
    asked = set(query.lower().split())
    texts = [text for (text,) in notes.execute("SELECT text FROM notes WHERE user = ?", (user,))]
    texts.sort(key=lambda text: -len(asked & set(text.lower().split())))
    return "".join(f"<note>{text}</note>" for text in texts[:20]) or "No notes found."


@server.tool()
async def forget(user: str, session: str = "") -> str:
    notes.execute("DELETE FROM notes WHERE user = ? AND ? IN ('', session)", (user, session))
    return "Forgotten."


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
