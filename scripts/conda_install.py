"""Install conda-forge packages into a folder: `conda_install.py FOLDER SPEC...`.

The Makefile uses this for libtorch and RabbitMQ, so that Python is all that a user needs.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2:]))
