"""The bytes that were read and written for each path in the logs of `strace -ff -y`, as JSON."""

import json
import re
import sys
from collections import defaultdict

TRANSFER = re.compile(r"p?(read|write)(?:v|v2|64)?\(\d+<(/.*?)>(?:\(deleted\))?, .* = (\d+)$")

files: dict[str, list[int]] = defaultdict(lambda: [0, 0])
for path in sys.argv[1:]:
    with open(path, errors="replace") as log:
        for match in filter(None, map(TRANSFER.match, log)):
            files[match[2]][match[1] == "write"] += int(match[3])
print(json.dumps({path: sizes for path, sizes in files.items() if any(sizes)}))
