"""A loopback chat server that answers at once or after a delay, and costs far less than any client.

python benchmarks/mock_server.py LATENCY_S   prints its port. A GET returns and resets its counters.
"""

import asyncio
import json
import re
import sys
import time

LATENCY_S = float(sys.argv[1])
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "m",
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "ANSWER: yes"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 400, "completion_tokens": 4, "total_tokens": 404},
}
LENGTH = re.compile(rb"content-length: *(\d+)", re.I)
seen = {"requests": 0, "first": 0.0, "last": 0.0}


def response(value):
    body = json.dumps(value).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


ANSWER = response(COMPLETION)


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if not ended or len(body) < int(length[1] if (length := LENGTH.search(head)) else 0):
            return
        self.received = b""
        if head.startswith(b"GET"):
            self.transport.write(response(seen))
            seen.update(requests=0, first=0.0)
            return
        seen.update(requests=seen["requests"] + 1, first=seen["first"] or time.monotonic())
        if LATENCY_S:
            asyncio.get_running_loop().call_later(LATENCY_S, self.answer)
        else:
            self.answer()

    def answer(self):
        self.transport.write(ANSWER)
        seen["last"] = time.monotonic()


async def main():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
