"""The `python -c` program of a sandbox: it loads the supervisor's modules from the first line."""

import json
import sys
import types

if __name__ == "__main__":
    del sys.path[0]
    with open(0, "rb", closefd=False) as requests:
        sys.modules["ifevalcode_supervisor"] = types.ModuleType("ifevalcode_supervisor")
        for name, source in json.loads(requests.readline()).items():
            module = sys.modules[f"ifevalcode_supervisor.{name}"] = types.ModuleType(name)
            module.__package__ = "ifevalcode_supervisor"
            setattr(sys.modules["ifevalcode_supervisor"], name, module)
            exec(compile(source, name, "exec"), vars(module))
        module.serve(requests, *sys.argv[1:])
