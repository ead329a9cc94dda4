"""The scripted model, in the protocols that the other hosts speak."""

import json
from uuid import uuid4

from tests.support.scripted_model import Call, Request, ScriptedModel


class ScriptedResponses(ScriptedModel):
    """OpenAI's Responses."""

    path = "/responses"

    def events(self, reply, input_tokens):
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": str(reply)}],
        }
        if isinstance(reply, Call):
            namespace, _, name = reply.name.rpartition("__")
            item = {
                "type": "function_call",
                "call_id": f"call_{uuid4().hex}",
                "name": name,
                "arguments": json.dumps(reply.arguments),
            }
            item |= {"namespace": namespace} if namespace else {}
            if isinstance(reply.arguments, str):  # a tool that takes free text
                del item["arguments"]
                item |= {"type": "custom_tool_call", "input": reply.arguments}
        yield {"type": "response.created", "response": {"id": "scripted"}}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": "scripted"}}


class ScriptedChat(ScriptedModel):
    """OpenAI's Chat Completions. A request without tools, as for a title, is not in the script."""

    def _respond(self, path, raw, headers):
        request = Request(json.loads(raw or "{}"), headers)
        try:
            reply = self._reply_to(request) if request.body.get("tools") else "Scripted aside"
        except Exception as error:  # noqa: BLE001 - __exit__ raises it in the test's own thread
            self.errors.append(error)
            return 400, "application/json", json.dumps({"error": repr(error)}).encode()
        streams = request.body.get("stream") or "alt=sse" in path
        answer = json.dumps(self.answer(reply, streams))
        if streams:
            return 200, "text/event-stream", f"data: {answer}\n\n{self.end_of_stream}".encode()
        return 200, "application/json", answer.encode()

    end_of_stream = "data: [DONE]\n\n"

    def answer(self, reply, streams):
        message, reason = {"role": "assistant", "content": reply}, "stop"
        if isinstance(reply, Call):
            function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
            call = {"index": 0, "id": f"call_{uuid4().hex[:12]}", "type": "function"}
            message |= {"content": None, "tool_calls": [call | {"function": function}]}
            reason = "tool_calls"
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": reason}
        return {
            "id": uuid4().hex,
            "object": "chat.completion.chunk" if streams else "chat.completion",
            "created": 1,
            "model": "scripted",
            "choices": [choice],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }


class ScriptedGemini(ScriptedChat):
    end_of_stream = ""

    def answer(self, reply, streams):
        part = {"text": reply}
        if isinstance(reply, Call):
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        content = {"role": "model", "parts": [part]}
        return {"candidates": [{"content": content, "finishReason": "STOP"}]}
