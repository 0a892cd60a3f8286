"""The `freshet` command. It is the same program as the native binary, and reads Parquet too."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python has changed these, and the command expects them as a shell leaves them.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
