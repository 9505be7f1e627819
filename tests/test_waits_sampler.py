"""What is particular to `proclens waits` without privileges."""

import os
import signal

import pytest
from support import build, needs_root, run, skip_unless_allowed, started, timing_bound
from waits import MILLISECOND, Waits, user_of, waits, waits_command

pytestmark = [pytest.mark.usefixtures("folder"), timing_bound]


def program():
    return build("waits/sampled.c")


def sample(*scenario, **options):
    return waits("--", program(), *scenario, mode="sample", **options)


def refusing(call):
    return [build("waits/refuse.c", "-lseccomp"), call]


def notes(recording, profile):
    return str(recording.json("--profile", profile)["notes"])


def sample_with_events(*scenario, **options):
    recording = sample(*scenario, **options)
    if "perf events are refused" in notes(recording, "cpu"):
        pytest.skip("lacks a privilege: perf events are refused")
    return recording


def assert_near(recording, site, profile):
    truth, queued = sum(recording.told[site]), recording.sums()["sched"]
    assert 0.7 * truth - queued < recording.total(site, profile) < 1.3 * truth


def test_no_call_is_interrupted():
    recording = sample("undisturbed")
    assert recording.heaviest("undisturbed", "io")[-1] == "[epoll_wait]"
    assert recording.stderr.count("estimates, from a sample every") == 1


def test_thousands_of_short_waits():
    recording = sample("short_waits")
    truth = {site: time for site, (time,) in recording.told.items()}
    found = {site: recording.total(site, "sleep") for site in truth}
    assert sum(found.values()) == pytest.approx(sum(truth.values()), rel=0.15)
    # The split is a matter of chance, and a loaded machine gives few samples.
    assert found == pytest.approx(truth, abs=250 * MILLISECOND)


@pytest.mark.parametrize(
    "way, right, wrong", [("ends", "block", "partial"), ("stays", "partial", "block")]
)
def test_a_wait_just_before_the_exit(way, right, wrong):
    recording = sample_with_events("last_wait", way)
    assert recording.heaviest("site_gate", right)[-1] == "[mutex gate]"
    assert not recording.under("site_gate", wrong)
    assert recording.under("nap", "sleep") and not recording.under("nap", "partial")


def test_a_wait_that_a_fatal_signal_ends():
    recording = sample_with_events("killed", status=128 + signal.SIGALRM)
    assert recording.under("killed", "partial") and not recording.under("killed", "sleep")


def test_running_time_has_stacks():
    recording = sample_with_events("busy")
    assert recording.heaviest("site_busy", "cpu")[0] == "_start"
    assert recording.total("site_busy", "cpu") > 80 * MILLISECOND
    assert sum(recording.paths("cpu").values()) == recording.sums()["running"]


def test_without_perf_events():
    recording = sample("busy", wrapper=refusing("perf_event_open"))
    assert recording.paths("cpu")["[not sampled]",] > 150 * MILLISECOND
    assert "perf_event_paranoid" in notes(recording, "cpu")
    recording = sample("last_wait", "stays", wrapper=refusing("perf_event_open"))
    assert recording.heaviest("site_gate", "partial")[-1] == "[mutex gate]"
    assert recording.under("nap", "sleep")


@pytest.mark.parametrize("scenario", ["without_main", "orphan"])
def test_what_outlives_its_starter(scenario):
    assert_near(sample(scenario), "site_nap", "sleep")


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_running_time_between_samples_gets_a_row(kind):
    recording = sample(f"brief_{kind}")
    assert recording.sums()["running"] == pytest.approx(recording.told["ran"][0], rel=0.2)
    assert recording.total(f"[short-lived {kind}]", "cpu") > 0
    assert "between two samples" in recording.stderr


def test_more_threads_than_descriptors():
    recording = sample("crowd", wrapper=["prlimit", "--nofile=64"])
    assert len(recording.threads()) >= 101
    assert_near(recording, "site_nap", "sleep")


def test_a_descendant_that_protects_its_memory():
    command = waits_command("--", program(), "hidden", mode="sample")
    result = run(*command, input="")
    assert "[not permitted]" in result.stderr and "sudo" in result.stderr
    recording = Waits("waits.lens")
    assert recording.total("[not permitted]", "partial") > 50 * MILLISECOND


def assert_refused(pid, cause, wrapper=()):
    command = waits_command("-p", pid, "--duration", "1s", mode="sample", wrapper=wrapper)
    result = run(*command, status=1)
    assert cause in result.stderr and not os.listdir()


def test_a_process_that_protects_its_memory_is_refused():
    with started(*user_of("sample"), program(), "hidden") as target:
        target.stdout.readline()
        assert_refused(int(target.stdout.readline()), "protects its memory")


@needs_root
def test_another_users_process_is_refused():
    with started("cat") as target:
        assert_refused(target.pid, "belongs to another user")


@needs_root
def test_a_child_that_hidepid_hides():
    namespaces = ["unshare", "--pid", "--fork", "--mount-proc"]
    skip_unless_allowed(*namespaces, "true")
    hiding = [*namespaces, "sh", "-c", 'mount -o remount,hidepid=2 /proc && "$@"', "sh"]
    command = waits_command(
        "--", "sh", "-c", 'sleep 0.3 | "$0" hidden', program(), mode="sample", wrapper=hiding
    )
    assert "sudo" in run(*command, input="").stderr
