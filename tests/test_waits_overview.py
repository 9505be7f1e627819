"""The overview of `waits`, and its table of threads."""

import csv
import io
import re
import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import lens
import pytest
from support import build, proclens, run, started, timing_bound
from waits import STATES, both_modes, launcher_of, needs_bpf, user_of, waits

pytestmark = [pytest.mark.usefixtures("folder"), timing_bound]
ALARMED = 128 + signal.SIGALRM


def scene(*words, mode, **options):
    return waits("--", build("waits/overview.c"), *words, mode=mode, **options)


def report(*options, **more):
    return proclens("report", "waits.lens", *options, **more).stdout


def headings(text):
    """In order, without lack of CPU, which depends on what else the machine runs."""
    found = re.findall(r"^(\w[\w /,]*): ", text.split("\n\n", 1)[1], re.M)
    return [heading for heading in found if heading != "No CPU"]


def run_next_command(text):
    (words,) = re.findall(r"^next: proclens report waits.lens (.*)", text, re.M)
    return report(*words.split())


@both_modes
def test_a_mutex_leads_and_idle_workers_are_set_apart(mode):
    text = scene("contend", mode=mode).stderr
    assert re.search("^Exact: 12 threads" if mode == "exact" else "^Sampled: ", text, re.M)
    assert headings(text)[0] == "Locks"
    busy, idle = text.split("Idle, set apart: ")
    assert re.search(r"Locks: .*\n.*%  mutex accounts.*\n +wanted in transfer  overview.c:", busy)
    assert bool(re.search(r"held by +audit  overview.c:", busy)) == (mode == "exact")
    assert re.match(r".*\n.*%  idle_worker .*\[condition", idle)
    assert "read on pipe" not in busy
    assert mode == "sample" or re.search(r"Sleep: .*\n.*%  audit ", busy)
    top = report("--format", "top")
    assert top.index("transfer") < top.index("[futex]")
    assert "Deadlock" not in text and len(text.splitlines()) <= 32


@both_modes
def test_a_killed_command_shows_its_cycle(mode):
    recording = scene("cycle", "400", mode=mode, status=ALARMED)
    text, threads = recording.stderr, {row["name"]: row for row in recording.threads()}
    first, second = threads["first"], threads["second"]
    assert headings(text)[0] == "Deadlock" and text.count("Deadlock: a cycle of 2 threads") == 1
    for thread, mutex, holder in (first, "ledger", second), (second, "accounts", first):
        names = [f"{row['name']} ({row['tid']})" for row in (thread, holder)]
        assert f"{names[0]}: wants mutex {mutex}, held by {names[1]}\n    in cross " in text
        assert thread["holder"] == holder["tid"] and thread["stack"][-1] == f"[mutex {mutex}]"
        assert thread["life"] == thread["running"] + sum(thread[state] for state in STATES)
    assert "deposit" in first["stack"] and 0 < first["waited"] <= first["partial"]
    stacks = run_next_command(text)
    assert "Deadlock" in stacks and "withdraw" in stacks and "start_thread" in stacks
    assert stacks.count("idle_worker") == 1


@both_modes
def test_attaching_to_a_thread_that_waits_for_itself(mode):
    with started(*user_of(mode), build("waits/overview.c"), "itself") as program:
        while "(overview) S" not in Path(f"/proc/{program.pid}/stat").read_text():
            assert program.poll() is None
            time.sleep(0.01)
        text = waits("-p", program.pid, "--duration", "200ms", mode=mode).stdout
    assert "Deadlock: a thread waits for itself\n" in text
    assert f"overview ({program.pid}): wants mutex accounts, held by itself\n    in main " in text


@both_modes
def test_attaching_to_a_program_that_is_stuck_without_a_cycle(mode):
    with started(*user_of(mode), "cat") as program:
        program.stdin.write("ready\n")
        program.stdout.readline()
        text = waits("-p", program.pid, "--duration", "200ms", mode=mode).stdout
    assert re.search(rf"\n\nBlocked: cat \({program.pid}\), for .*: read on pipe\n    \S", text)


@both_modes
def test_a_holder_that_has_exited(mode):
    text = scene("abandoned", "300", mode=mode, status=ALARMED).stderr
    assert re.search(r"Deadlock: .*\n.*wants mutex accounts, held by .*, which has exited", text)


@needs_bpf
def test_the_data_in_another_kind_of_lock_is_no_holder():
    text = scene("foreign", "150", mode="exact", status=ALARMED).stderr
    assert "mutex lock" in text and "Deadlock" not in text and "12345" not in text


def test_a_program_that_only_sleeps_or_reads_shows_that_first():
    text = scene("doze", mode="sample").stderr
    assert re.search(r"^Mostly idle: .*\n.*%  doze .*nanosleep", text, re.M)
    assert re.match(r"sleep delay", report("--format", "top"))
    text = waits("--", "sh", "-c", "sleep 0.3 | cat", mode="sample").stderr
    assert set(headings(text)[:2]) == {"I/O", "Sleep"} and "read on pipe" in text

    rows = list(csv.DictReader(io.StringIO(report("--threads", "--format", "csv"))))
    assert {"sh", "sleep", "cat"} <= {row["process"] for row in rows}
    chosen = report("--threads", "--process", "cat").splitlines()
    assert [line.split()[0] for line in chosen] == ["process", "cat"]


def test_hostile_names_stay_text():
    recording = scene("hostile", "300", mode="sample", status=ALARMED)
    texts = [recording.stderr]
    texts += [report("--threads", "--format", name) for name in ("text", "tree", "csv")]
    for text in texts:
        assert "\\x1b[2J\\x0a=<b>" in text and not re.search("[\033\udcff]", text)
    assert re.search(r"flock on file /.*\\x1b\[2J\\x0a", texts[0])
    assert len(list(csv.reader(io.StringIO(texts[-1])))) == 5
    assert '\033[2J\n=<b>,"\\xff' in {row["name"] for row in recording.threads()}
    ElementTree.fromstring(report("--profile", "partial", "--format", "flame"))


def test_threads_on_the_recorder_itself():
    command = ["waits", "--threads", "--format", "csv", "--", "sleep", "0.1"]
    (row,) = csv.DictReader(io.StringIO(run(*launcher_of("sample"), *command).stdout))
    assert row["name"] == "sleep" and int(row["sleep"]) + int(row["partial"]) > 0


def write_one_thread(node):
    """Its tree has the nodes 1 and 2."""
    fields = {1: 0, 2: 42, 3: 1, 10: 5, 11: 5, 12: 0, 13: node}
    life = {field: lens.integer(value) for field, value in fields.items()}
    extra = lens.batch(16, 0, [life])
    lens.write("waits.lens", {("main", "wait"): 1}, extra, recorder="waits")


@pytest.mark.parametrize("options", [[], ["--threads"], ["--threads", "--format", "tree"]])
def test_a_node_out_of_range_is_an_error(options):
    write_one_thread(2)
    assert "42" in report(*options)
    for node in 0, 3, 2**31:
        write_one_thread(node)
        message = proclens("report", "waits.lens", *options, status=1).stderr
        assert "waits.lens" in message and "thread 42 is damaged" in message


def test_misuse_of_threads():
    write_one_thread(2)
    lens.write("heap.lens", {("main",): 1})
    for words, message in [
        ("heap.lens --threads", "heap.lens is not one"),
        ("waits.lens --threads --format flame", "text, tree, json or csv"),
        ("waits.lens --threads --focus x", "--focus does not go with --threads"),
        ("waits.lens --threads --goroutines", "does not go with"),
        ("waits.lens --threads --process nobody", "no process"),
    ]:
        assert message in proclens("report", *words.split(), status=2).stderr
