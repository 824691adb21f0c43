"""A scripted model.

It records what each client sends, and answers in that client's own protocol.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from typing import NamedTuple

LAST_SENTENCE = "That is all."


class Call(NamedTuple):
    """A tool call to make.

    An argument that is "SESSION" becomes the session id that the model was last given.
    """

    tool: str
    arguments: dict


class Request(NamedTuple):
    body: dict

    @property
    def text(self):
        """Every string that the model was sent, apart from the definitions of the tools."""
        return "\n".join(_strings_in(self.body))

    @property
    def tools(self):
        """The tools that the model can call at once, each with its namespace if it has one."""
        offered = {}
        lists = [holder.get("tools", []) for holder in (self.body, *self.body.get("input", []))]
        for entry in chain(*lists):
            namespace = entry.get("name") if entry.get("type") == "namespace" else None
            for tool in (
                entry.get("tools")
                or entry.get("functionDeclarations")
                or [entry.get("function", entry)]
            ):
                if "name" in tool and not tool.get("defer_loading"):
                    offered[tool["name"]] = namespace
        return offered

    def name_of(self, tool):
        """Clients put the server's name before a tool's.

        Returns "" for a tool that is not offered.
        """
        if tool in self.tools:
            return tool
        return next((name for name in self.tools if name.endswith((f"_{tool}", f"-{tool}"))), "")


class StandIn(ThreadingHTTPServer):
    def __init__(self, script=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._script = list(script)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self, request):
        """Returns None when the model should say its last sentence."""
        if not request.tools:  # A side request, such as for the conversation's title.
            return None
        self.requests.append(request)
        if not self._script:
            return None
        tool, arguments = self._script.pop(0)
        sessions = re.findall(r"session: (s-\w+)", request.text) or ["none was given"]
        arguments = {
            key: sessions[-1] if value == "SESSION" else value for key, value in arguments.items()
        }
        return Call(request.name_of(tool) or tool, arguments)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        route = re.split("[/:]", self.path.partition("?")[0])[-1]
        if route == "generateContent":
            return self._send("application/json", json.dumps(_gemini(None, request, "")[0]))
        if route not in _PROTOCOLS:
            return self.send_error(404)
        call = self.server.next_call(request)
        stream = ""
        for event in _PROTOCOLS[route](call, request, f"call_{len(self.server.requests)}"):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        if route == "completions":
            stream += "data: [DONE]\n\n"
        return self._send("text/event-stream", stream)

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _anthropic(call, request, call_id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{call_id}",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
    }
    block = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": LAST_SENTENCE}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    return [
        {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(call, request, call_id):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": LAST_SENTENCE}],
    }
    if call:
        item = {"call_id": call_id, "name": call.tool, "namespace": request.tools.get(call.tool)}
        if call.tool == "exec":  # It takes JavaScript, which calls the shell.
            item |= {"type": "custom_tool_call", "input": call.arguments["code"]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def _gemini(call, request, call_id):
    part = (
        {"functionCall": {"name": call.tool, "args": call.arguments}}
        if call
        else {"text": LAST_SENTENCE}
    )
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


def _chat_completions(call, request, call_id):
    delta = {"role": "assistant", "content": LAST_SENTENCE}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}],
        }
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [
        {
            "id": call_id,
            "object": "chat.completion.chunk",
            "model": request.body["model"],
            "choices": [choice],
        }
    ]


_PROTOCOLS = {
    "messages": _anthropic,
    "responses": _responses,
    "streamGenerateContent": _gemini,
    "completions": _chat_completions,
}


def _strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_in([inner for key, inner in value.items() if key != "tools"])
    elif isinstance(value, list):
        for inner in value:
            yield from _strings_in(inner)
