import os
import resource
import shutil
import subprocess

import pytest

from tests.faults.suite import BAD, CHECK, RUN, write_suite
from tests.support.workspace import COMMAND


def finished(process):
    printed = "".join(filter(None, process.communicate()))
    assert "Traceback" not in printed
    assert "Exception ignored" not in printed
    return process.returncode, printed


def on_mount(suite, folder, options, *arguments, first="true"):
    """Runs the command with a tmpfs of its own on `folder`."""
    (suite.folder / folder).mkdir(exist_ok=True)
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o {options} none {folder} && {{ {first}; exec "$@"; }}',
        "sh",
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], cwd=suite.folder).returncode:
        pytest.skip("no mount namespaces here")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return finished(subprocess.Popen([*mount, *COMMAND, *arguments], cwd=suite.folder, text=True, **pipes))


@pytest.mark.parametrize(("flag", "options"), [("--out", "size=4k"), ("--out", "ro"), ("--markdown", "size=4k")])
def test_a_full_or_read_only_disk_shows_before_any_call(suite, model, flag, options):
    code, printed = on_mount(suite, "disk", options, "run", flag, "disk/new/file", first="yes 2>&- > disk/filler")
    assert (code, model.requests) == (3, [])
    assert "disk/new/file: the file cannot be written" in printed


@pytest.mark.parametrize("flag", ["--out", "--json"])
def test_a_path_through_a_file_shows_before_any_call(suite, model, flag):
    assert (suite.call(*CHECK, flag, "prompt.md/file").code, model.requests) == (3, [])


@pytest.mark.parametrize("options", ["size=4k", "size=72k", "ro"])
def test_a_cache_with_no_room_changes_no_verdict(suite, model, options):
    write_suite(suite, model, BAD)
    assert on_mount(suite, ".evalfence", options, *CHECK)[0] == 1


def test_a_disk_that_fills_while_the_run_is_stored_keeps_the_old_baseline(suite):
    old = suite.read("baseline.json")
    process = suite.spawn(*RUN, text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    code, printed = finished(process)
    assert (code, suite.read("baseline.json")) == (3, old)
    assert "baseline.json: the file cannot be written" in printed
    assert not list(suite.folder.glob(".*.tmp"))


@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]])
@pytest.mark.parametrize("fault", ["closed", "full"])
def test_output_that_cannot_be_printed_is_exit_3(suite, streams, fault):
    if fault == "full" and not os.access("/dev/full", os.W_OK):
        pytest.skip("no /dev/full here")
    reader, writer = os.pipe() if fault == "closed" else (os.open("/dev/full", os.O_WRONLY) for _ in range(2))
    os.close(reader)
    process = suite.spawn(*CHECK, text=True, **{"stderr": subprocess.PIPE} | dict.fromkeys(streams, writer))
    os.close(writer)
    assert finished(process)[0] == 3


def test_a_report_can_go_down_a_pipe(suite):
    reader, writer = os.pipe()
    assert suite.call(*CHECK, "--markdown", f"/dev/fd/{writer}").code == 0
    os.close(writer)
    with os.fdopen(reader) as pipe:
        assert "suite" in pipe.read()


def test_a_report_never_takes_the_place_of_the_baseline(suite):
    old = suite.read("baseline.json")
    assert "--json and --baseline both name" in suite.refusal(*CHECK, "--json", "./baseline.json")
    assert suite.read("baseline.json") == old


def test_what_a_killed_writer_left_is_cleared_away(suite):
    abandoned, live = ".baseline.json.0123abcd.tmp", ".baseline.json.4567abcd.tmp"
    for name in (abandoned, live):
        suite.write(name, "half")
    os.utime(suite.folder / abandoned, (0, 0))
    suite.record()
    assert [path.name for path in suite.folder.glob(".*.tmp")] == [live]
