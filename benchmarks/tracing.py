"""The time of `trace` for 1,000 hits of a Python line: `uv run python benchmarks/tracing.py`."""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import mcp

HITS = 1_000
ROUNDS = 5
PROGRAM = "acc = 0\nfor n in range(1_000_000):\n    acc += n\n"


async def main(folder):
    Path(folder, "loop.py").write_text(PROGRAM)
    command = str(Path(sys.executable).with_name("dbgtui"))
    async with mcp.Client(
        mcp.StdioServerParameters(command=command, args=["mcp"], cwd=folder)
    ) as client:
        seconds = []
        for _ in range(ROUNDS):
            await client.call_tool("launch", {"program": "loop.py", "replace": True})
            arguments = {"location": "loop.py:3", "expressions": ["n", "acc"], "limit": HITS}
            began = time.perf_counter()
            reply = (await client.call_tool("trace", arguments)).content[0].text
            seconds.append(time.perf_counter() - began)
            assert f"\n{HITS} | 999 | 498501\n" in reply, reply
    print(
        f"{HITS:,} hits of two expressions: {statistics.median(seconds):.2f} s, median of {ROUNDS}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch))
