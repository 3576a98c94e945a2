"""The routes on which a chat model is called. They take one path through the gateway, and differ only in here."""

from benchseal.gateway.calls import CHAT, EMBEDDINGS, MESSAGES, RESPONSES
from benchseal.gateway.routes.chat import Chat
from benchseal.gateway.routes.messages import Messages
from benchseal.gateway.routes.responses import Responses
from benchseal.gateway.routes.route import Route

CHAT_ROUTES: dict[str, Route] = {CHAT: Chat(), RESPONSES: Responses(), MESSAGES: Messages()}
MODEL_ROUTES = (*CHAT_ROUTES, EMBEDDINGS)
