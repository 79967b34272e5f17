"""The `evalfence` command. Each subcommand imports what it needs as it runs, so that `--help` is quick."""

import atexit
import errno
import gc
import io
import os
import signal
import sys

import click

from evalfence.cli import calibrating, demo, gating, importing, labelling, rubrics, upkeep, viewing
from evalfence.cli.strict import StrictGroup
from evalfence.errors import EvalfenceError
from evalfence.pipeline.signals import handling

_CANNOT_EVALUATE = 3
_CANNOT_WRITE = (errno.EPIPE, errno.ENOSPC, errno.EFBIG, errno.EROFS)


@click.group(cls=StrictGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="evalfence")
def evalfence() -> None:
    """Block the changes that make an LLM feature worse, and let every other one through.

    Exit codes: 0 allow, 1 block, 2 bad config or usage, 3 could not evaluate.
    """


for _command in (
    demo.demo,
    *upkeep.COMMANDS,
    *gating.COMMANDS,
    viewing.view,
    calibrating.calibrate,
    importing.import_suite,
    labelling.label,
    rubrics.rubric,
):
    evalfence.add_command(_command)


def main() -> int:
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    for stream in streams:
        stream.reconfigure(errors="replace")
    # A run is millions of small objects with no cycles. So the default would scan them often, for nothing.
    gc.set_threshold(100_000, 5, 5)
    atexit.register(gc.freeze)  # and the last collection frees only what the process is about to give up
    try:
        with handling(signal.default_int_handler, signal.SIGTERM):
            code = _invoke()
    except (OSError, KeyboardInterrupt):  # while it was telling of another failure
        code = _CANNOT_EVALUATE
    for stream in streams:
        try:
            stream.flush()
        except OSError:  # Python would try again as it ends, and exit 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            code = _CANNOT_EVALUATE
    return code


def _invoke() -> int:
    # Not click's own main(): it exits 1, which here means "block", on Ctrl-C and on a closed pipe.
    try:
        with evalfence.make_context("evalfence", sys.argv[1:]) as context:
            return int(evalfence.invoke(context) or 0)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return 2
    except EvalfenceError as error:
        _complain(f"Error: {error}")
        return error.exit_code
    except (KeyboardInterrupt, click.Abort):
        _complain("Stopped. Finished model calls are cached, so run the same command again to carry on.")
    except Exception as error:
        import traceback

        if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
            _complain(f"Error: {error.filename or 'the output'} cannot be written ({error.strerror}).")
        else:
            _complain(f"{traceback.format_exc()}This is a fault in evalfence. Please report it.")
    return _CANNOT_EVALUATE


def _complain(message: str) -> None:
    from evalfence.report.text import for_log

    click.echo(for_log(message), err=True)
