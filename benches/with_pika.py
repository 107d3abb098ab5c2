"""Publishes a file's lines with pika, with confirms and many under way: `with_pika.py URL FILE`."""

import sys
from typing import Any

import pika

WINDOW = 4096
with open(sys.argv[2]) as file:
    LINES = file.read().splitlines()


class Publisher:
    def __init__(self, channel: Any) -> None:  # noqa: ANN401
        self.channel, self.sent = channel, 0
        channel.confirm_delivery(lambda frame: self.go_on(frame.method.delivery_tag), lambda _: self.go_on(0))

    def go_on(self, confirmed: int) -> None:
        if confirmed == len(LINES):
            connection.ioloop.stop()
        for line in LINES[self.sent : confirmed + WINDOW]:
            self.channel.basic_publish("topic_logs", line.split(" ", 1)[0], line)
            self.sent += 1


connection = pika.SelectConnection(
    pika.URLParameters(sys.argv[1]), lambda open: open.channel(on_open_callback=Publisher)
)
connection.ioloop.start()
