"""Prints replies for the README's example: the starter's own solutions, with six slips put in.

No model is called. The slips are model-written, to be of the kind that a worse prompt brings.
"""

import json
from importlib import resources

SLIPS = {
    "2": ("max(periods[-1][1], end)", "end"),
    "11": ('field.replace("\\"", "\\"\\"")', "field"),
    "21": ("Math.max(1, Math.ceil(items.length / pageSize))", "Math.ceil(items.length / pageSize)"),
    "27": ("number = (number - 1) / AlphabetSize", "number = number / AlphabetSize"),
    "31": ("rtrim(substr(trim($slug, '-'), 0, $maxLength), '-')", "substr($slug, 0, $maxLength)"),
    "37": ("-k2,2nr", "-k2,2r"),
}

starter = resources.files("pytest_ifevalcode") / "starter/ifevalcode.jsonl"
for row in map(json.loads, starter.read_text("utf-8").splitlines()):
    right, wrong = SLIPS.get(str(row["id"]), ("", ""))
    print(json.dumps(row | {"english_response": row["reference"].replace(right, wrong)}))
