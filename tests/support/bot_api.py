"""A stand-in for the Bot API on loopback, which enforces Telegram's limits.

Like the real server, it answers `getMe` from memory, goes on with a call whose sender has hung up,
tells a bot that is no admin nothing of single members, and posts to a webhook in parallel.
"""

import asyncio
import json
import random
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import aiohttp
from aiohttp import web

from tests.support.api_description import description, mismatches
from tests.support.preludes import HURRY

TOKEN = "424242:stand-in-secret_TOKEN"
ME = {"id": 424242, "is_bot": True, "first_name": "Nightquill", "username": "QuillBot"}
OPERATOR = 7
SLACK = 0.9  # Telegram's rates are "about": a window counts as full a little early
_POSTING = {"sendMessage", "sendPhoto", "editMessageText"}
_STRINGS = {
    "text",
    "caption",
    "callback_query_id",
    "inline_query_id",
    "guest_query_id",
    "file_id",
    "url",
    "secret_token",
    "language_code",
}


class Failure(Exception):
    def __init__(self, code, description="Failed", **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters


@dataclass
class Call:
    method: str
    params: dict
    time: float
    message_id: int = 0

    @property
    def text(self):
        return self.params.get("text", self.params.get("caption", ""))

    @property
    def buttons(self):
        rows = self.params.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def until(condition, seconds=60):
    """Wait for a condition to hold, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


class BotApi:
    def __init__(self, hurry=HURRY):
        self.second = 1 / hurry
        self.calls = []  # those that succeeded
        self.posts = defaultdict(list)  # by chat
        self.violations = []  # broken limits, and requests that the description does not allow
        self.sabotage = (
            None  # called with each method and its parameters; may raise or be a coroutine
        )
        self.down = False  # even getMe fails, as when the server itself is away
        self.refused = {}  # for a chat, the failure that every post to it gets
        self.direct = set()  # chats that are a channel's direct messages
        self.balanced = []  # URLs that a load balancer shares the webhook's requests among
        self._wanted, self._working = None, set()
        self.admins, self.topics, self.deleted, self.files = set(), set(), set(), {}
        self.pending, self.webhook, self.token, self.offset = deque(), None, TOKEN, None
        self._ids, self._update_ids = count(1), count(1000)
        self._recent, self._poll, self._spec = deque(maxlen=30), None, description()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**24)
        app.router.add_post("/bot{token}/{method}", self._handle)
        app.router.add_get("/file/bot{token}/{name}", self._download)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self._pusher = asyncio.create_task(self._push())

    def close(self):
        async def stop():
            for task in (tasks := [self._pusher, *self._working]):
                task.cancel()
            await asyncio.wait(tasks)
            await self._runner.cleanup()

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def update(self, update_id=None, **content):
        if not self._wanted or set(content) <= set(self._wanted):
            self.pending.append({"update_id": update_id or next(self._update_ids), **content})

    def message(self, chat, text, user=None, language="en", **more):
        """Make a message as Telegram would. A negative chat is a group."""
        sender = {
            "id": user or abs(chat),
            "is_bot": False,
            "first_name": "U",
            "language_code": language,
        }
        post = {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "chat": _chat(chat),
            "from": sender,
        }
        return post | ({"text": text} if text else {}) | more

    def say(self, chat, text, **more):
        message = self.message(chat, text, **more)
        self.update(message=message)
        return message["message_id"]

    def ask(self, chat, text, **more):
        """Send a message, and return the bot's next post to that chat."""
        before = len(self.posts[chat])
        self.say(chat, text, **more)
        return self.post(chat, before)

    def post(self, chat, number, seconds=60):
        return until(lambda: self.posts[chat][number:], seconds)[0]

    def told(self, words, after=0):
        """Return the first post to the operator that holds some words."""
        return until(lambda: [p for p in self.posts[OPERATOR][after:] if words in p.text], 180)[0]

    def press(self, call, label, user=None):
        """Press a button under one of the bot's posts, and return the toast."""
        chat, query = call.params["chat_id"], str(next(self._ids))
        post = self.message(chat, call.text, message_id=call.message_id) | {"from": ME}
        sender = self.message(chat, "", user)["from"]
        self.update(
            callback_query={
                "id": query,
                "from": sender,
                "chat_instance": "1",
                "message": post,
                "data": call.buttons[label],
            }
        )
        return until(lambda: [c for c in self.calls if c.params.get("callback_query_id") == query])[
            0
        ].text

    def answered(self, **query):
        """Return the call that answered an inline query or a guest query, given its id."""
        return until(lambda: [c for c in self.calls if query.items() <= c.params.items()])[0]

    async def _push(self):
        async def post(update):
            headers = {"X-Telegram-Bot-Api-Secret-Token": self.webhook.get("secret_token", "")}
            url = random.choice(self.balanced or [self.webhook["url"]])
            with suppress(aiohttp.ClientError):
                async with session.post(url, json=update, headers=headers) as answer:
                    if answer.ok:
                        self.pending.remove(update)
            busy.remove(_source(update))

        busy = set()
        async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as posts:
            while True:
                for update in self.pending.copy() if self.webhook else ():
                    room = len(busy) < self.webhook.get("max_connections", 40)
                    if room and _source(update) not in busy:
                        busy.add(_source(update))
                        posts.create_task(post(update))
                await asyncio.sleep(0.02)

    async def _download(self, request):
        if (name := request.match_info["name"]) in self.files:
            return web.Response(body=self.files[name])
        return web.json_response(Failure(404, "Not Found").body, status=404)

    async def _handle(self, request):
        method, params = request.match_info["method"], {}
        for name, value in (await request.post()).items():
            if isinstance(value, web.FileField):
                with value.file:
                    params[name] = value.file.read()
            else:
                params[name] = value if name in _STRINGS else json.loads(value)
        if self._spec:
            self.violations += mismatches(
                self._spec, self._spec["methods"][method].get("fields", []), params, method
            )
        work = self._respond(request.match_info["token"], method, params)
        if method == "getUpdates":
            return await work
        self._working.add(task := asyncio.create_task(work))
        task.add_done_callback(self._working.discard)
        return await asyncio.shield(task)

    async def _respond(self, token, method, params):
        try:
            if self.down:
                raise Failure(502, "Bad Gateway")
            if token != self.token:
                raise Failure(401, "Unauthorized")
            if self.sabotage and method != "getMe" and (delay := self.sabotage(method, params)):
                await delay
            self._wanted = params.get("allowed_updates", self._wanted)
            call = Call(method, params, time.monotonic())
            result = (
                self._posted(call) if method in _POSTING else await self._answer(method, params)
            )
        except Failure as failure:
            return web.json_response(failure.body, status=failure.body["error_code"])
        if method != "getUpdates":
            self.calls.append(call)
        return web.json_response({"ok": True, "result": result})

    async def _answer(self, method, params):
        match method:
            case "getMe":
                return ME
            case "getUpdates":
                return await self._updates(params)
            case "setWebhook" | "deleteWebhook":
                self.webhook = params if method == "setWebhook" else None
            case "getChatMember":
                raise Failure(400, "Bad Request: CHAT_ADMIN_REQUIRED")
            case "getChatAdministrators":
                owner = {"status": "creator", "is_anonymous": False}
                return [
                    owner | {"user": {"id": user, "is_bot": False, "first_name": "U"}}
                    for chat, user in self.admins
                    if chat == params["chat_id"]
                ]
            case "answerGuestQuery":
                text = params["result"]["input_message_content"]["message_text"]
                self._require(0 < units(text) <= 4096, "message is too long")
                return {"inline_message_id": params["guest_query_id"]}
            case "getFile":
                return {
                    "file_id": params["file_id"],
                    "file_unique_id": "u",
                    "file_path": params["file_id"],
                }
            case "answerCallbackQuery":
                self._require(len(params.get("text", "")) <= 200, "toast is too long")
            case "setMyCommands":
                self._require(
                    all(0 < len(c["description"]) <= 256 for c in params["commands"]),
                    "bad description",
                )
        return True

    async def _updates(self, params):
        if self.webhook:
            raise Failure(409, "Conflict: can't use getUpdates method while webhook is active")
        self._poll = mine = object()
        self.offset = params.get("offset")
        while self.pending and self.pending[0]["update_id"] < params.get("offset", 0):
            self.pending.popleft()
        deadline = time.monotonic() + params.get("timeout", 0)
        while not self.pending and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
            if self._poll is not mine:
                raise Failure(409, "Conflict: terminated by other getUpdates request")
        return list(self.pending.copy())[:100]

    def _require(self, condition, complaint, code=400, **parameters):
        if not condition:
            self.violations.append(complaint)
            raise Failure(code, f"Bad Request: {complaint}", **parameters)

    def _posted(self, call):
        params, chat, photo = call.params, call.params["chat_id"], call.method == "sendPhoto"
        if chat in self.refused:
            raise self.refused[chat]
        if chat in self.direct and call.method != "editMessageText":
            self._require("direct_messages_topic_id" in params, "the topic must be specified")
        self._require(photo or call.text.strip(), "message text is empty")
        self._require(units(call.text) <= (1024 if photo else 4096), "message is too long")
        self._require(
            all(len(data.encode()) <= 64 for data in call.buttons.values()), "BUTTON_DATA_INVALID"
        )
        for entity in params.get("entities", params.get("caption_entities", [])):
            self._require(0 < entity["length"] <= units(call.text) - entity["offset"], "bad entity")
        if thread := params.get("message_thread_id"):
            self._require((chat, thread) in self.topics, "message thread not found")
        reply = params.get("reply_parameters", {})
        self._require(
            reply.get("message_id") not in self.deleted or reply.get("allow_sending_without_reply"),
            "message to be replied not found",
        )
        earlier = [post.time for post in self.posts[chat][-20:]]
        for times, most, window in (
            (earlier, 1, 1),
            (earlier if chat < 0 else [], 20, 60),
            (self._recent, 30, 1),
        ):
            full = len(times) >= most and call.time - times[-most] < window * self.second * SLACK
            if full and self.second < 1 and times is self._recent:
                continue  # in a hurry, the scheduling of threads would decide this one
            self._require(not full, f"more than {most} in {window} s", 429, retry_after=window)
        self._recent.append(call.time)
        call.message_id = params.get("message_id") or next(self._ids)
        self.posts[chat].append(call)
        return {
            "message_id": call.message_id,
            "date": int(time.time()),
            "chat": _chat(chat),
            "from": ME,
            "text": call.text,
        }


def _source(update):
    return update["message"]["chat"]["id"] if "message" in update else str(update["update_id"])


def _chat(chat):
    return {"id": chat, "type": "private" if chat > 0 else "supergroup"}
