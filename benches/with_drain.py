"""Mines the templates of a file of messages with drain3: `with_drain.py FILE`."""

import sys

from drain3.drain import Drain

drain = Drain()
with open(sys.argv[1], errors="replace") as messages:
    for message in messages:
        drain.add_log_message(message)
print(len(drain.clusters))
