"""The script that starts a worker. Its arguments are folders for the import path, the last being the project's root."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    folder = Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != folder]
    # As a package under a name of its own, so that none of its modules hides one of the user's.
    package = sys.modules["_evalfence"] = ModuleType("_evalfence")
    package.__path__ = [str(folder)]
    importlib.import_module("_evalfence.server").serve()
