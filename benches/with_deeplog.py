"""DeepLog in PyTorch, on the HDFS blocks: `with_deeplog.py train|score FOLDER MODEL`.

Two LSTM layers of 64 foresee the next event from a window of 10. A block is flagged if some event
is not among the 9 likeliest. The file that it saves is only ever read by itself.
"""

import csv
import re
import sys
from collections import defaultdict

import torch

WINDOW, CANDIDATES, EPOCHS, BATCH = 10, 9, 10, 512
job, folder, path = sys.argv[1:]
part = "train" if job == "train" else "test"


class DeepLog(torch.nn.Module):
    def __init__(self, kinds: int) -> None:
        super().__init__()
        self.embedding, self.lstm = torch.nn.Embedding(kinds, 16), torch.nn.LSTM(16, 64, 2, batch_first=True)
        self.next = torch.nn.Linear(64, kinds)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.next(self.lstm(self.embedding(windows))[0][:, -1])


with open(f"{folder}/{part}-labels.csv") as labels, open(f"{folder}/{part}.csv") as log:
    failed = {row["run"]: row["failed"] == "true" for row in csv.DictReader(labels)}
    blocks = defaultdict(list)
    for row in csv.DictReader(log):
        if job == "score" or not failed[row["block"]]:
            blocks[row["block"]].append(re.sub(r"(\S*\d\S* ?)+", "* ", row["message"]))

saved = torch.load(path) if job == "score" else {"kinds": sorted({kind for kinds in blocks.values() for kind in kinds})}
# 0 pads a block's start and marks its end; 1 is a kind that training never saw.
numbers = {kind: number for number, kind in enumerate(saved["kinds"], 2)}
sequences = ([0] * WINDOW + [numbers.get(kind, 1) for kind in kinds] + [0] for kinds in blocks.values())
by_block = [torch.tensor(sequence).unfold(0, WINDOW + 1, 1) for sequence in sequences]
torch.manual_seed(0)
windows, model = torch.cat(by_block), DeepLog(len(numbers) + 2)

if job == "train":
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(EPOCHS):
        for batch in windows[torch.randperm(len(windows))].split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(batch[:, :-1]), batch[:, -1]).backward()
            optimizer.step()
    torch.save(saved | {"weights": model.state_dict()}, path)
else:
    model.load_state_dict(saved["weights"])
    with torch.inference_mode():
        known = [
            (model(batch[:, :-1]).topk(CANDIDATES).indices == batch[:, -1:]).any(1) for batch in windows.split(4096)
        ]
    flags = [not bool(block.all()) for block in torch.cat(known).split([len(block) for block in by_block])]
    called = sum(flag and failed[name] for name, flag in zip(blocks, flags, strict=True))
    print(f"{2 * called / (sum(flags) + sum(failed.values())):.3f}")
