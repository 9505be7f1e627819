"""What each page counts for."""

import json
import shutil

import pytest
from pages_support import (
    PAGE,
    ROOT,
    by_start,
    is_root,
    kernel_figures,
    pages,
    state,
    states,
)
from support import BUILD, build, cpu_seconds_below, folded, needs_root, run, wait_until_asleep

THROUGH_AGENT = True


def old_kernel(launcher):
    return [build("pages/without_scan.c"), *launcher]


@pytest.fixture(params=["scan", "no scan"])
def any_kernel(request, launcher):
    return launcher if request.param == "scan" else old_kernel(launcher)


def test_a_symbol_in_a_page_that_four_share(launcher):
    with state(launcher, "family", 4) as (pid, _):

        def symbol(metric):
            return pages(launcher, "symbol", metric, pid).get(("hundred",), 0)

        for metric in "vm", "rss", "mapped", "written":
            assert symbol(metric) == 100
        for metric in "uss", "sole_mapped", "swap", "swap_pss", "hugetlb":
            assert symbol(metric) == 0
        for metric in "pss", "effective_mapped":
            assert symbol(metric) == (25 if is_root(launcher) else None)
        assert symbol("exclusive") == (0 if is_root(launcher) else None)
        section = pages(launcher, "section,symbol", "rss", pid)
    assert {path[1:]: value for path, value in section.items() if path[:1] == (".lonely",)} == {
        (): PAGE,
        ("hundred",): 100,
        ("remainder_of_page",): PAGE - 100,
    }


def test_a_page_that_one_child_wrote_is_its_own(launcher):
    with state(launcher, "family", 3, "write") as (pid, (_, reader, writer)):
        for metric in "uss", "sole_mapped":
            owners = pages(launcher, "symbol,process", metric, pid, "--tree")
            assert owners[("hundred",)] == owners[("hundred", f"states (pid {writer})")] == 100
        for metric in "pss", "exclusive":
            assert pages(launcher, "symbol", metric, writer)[("hundred",)] == 100


@needs_root
def test_seven_sharers_lose_nothing_to_rounding(folder):
    with state(ROOT, "family", 7) as (pid, _):
        split = pages(ROOT, "section,symbol,process", "pss", pid, "--tree")
        run(*ROOT, "pages", pid, "--tree", "--by", "process,section", "-o", "seven.lens")
    assert split[(".lonely",)] == PAGE
    assert split[(".lonely", "hundred")] == 100
    shares = [value for path, value in split.items() if path[1:2] == ("hundred",) and path[2:]]
    assert sorted(shares) == [14] * 5 + [15] * 2
    assert sum(folded("seven.lens", "--metric", "written").values()) % PAGE == 0


@needs_root
def test_exclusive_is_what_ending_the_chosen_would_unmap():
    with state(ROOT, "family", 3) as (pid, (region, first, second)):
        assert region not in by_start(pages(ROOT, "mapping", "exclusive", pid, first))
        assert by_start(pages(ROOT, "mapping", "exclusive", pid, "--tree"))[region] == 21 * PAGE
        one = pages(ROOT, "mapping", "exclusive", pid, "--tree", "--process", second)
    assert by_start(one)[region] == 7 * PAGE


@pytest.mark.parametrize("by", ["mapping", "mapping,symbol"])
@pytest.mark.parametrize("metric", ["rss", "written"])
def test_each_mapping_agrees_with_the_kernel(any_kernel, by, metric):
    with state(any_kernel, "kinds") as (pid, regions):
        ours = by_start(pages(any_kernel, by, metric, pid))
        assert ours == kernel_figures(pid, {"rss": "Rss", "written": "Anonymous"}[metric])
        assert pages(any_kernel, by, "swap", pid) == {(): 0}
        assert by_start(pages(any_kernel, by, "vm", pid)) == kernel_figures(pid, "Size")
    assert [ours.get(start, 0) // PAGE for start in regions] == [10, 0, 3, 512, 0, 1500, 8]


def test_resident_runs(any_kernel, folder):
    run(*any_kernel[:-1], shutil.copy(BUILD / "unit" / "residency", folder))


def test_pss_of_each_mapping_after_a_fork(any_kernel):
    with state(any_kernel, "kinds", "fork") as (pid, (*regions, _)):
        pss = by_start(pages(any_kernel, "mapping", "pss", pid))
        uss = by_start(pages(any_kernel, "mapping", "uss", pid))
    assert [2 * pss.get(start, 0) / PAGE for start in regions] == [10, 0, 3, 512, 0, 1500, 8]
    assert not set(regions) & set(uss)


def test_totals_agree_with_the_kernel(launcher, folder):
    # Nothing else maps a private copy of a static program, so its shares hold still.
    program = shutil.copy(build("pages/states.c", "-static", "-w"), folder)
    with state(launcher, "family", 3, program=program) as (pid, _):
        for metric, fields in ("pss", ["Pss"]), ("uss", ["Private_Clean", "Private_Dirty"]):
            kernel = kernel_figures(pid, *fields)
            ours = by_start(pages(launcher, "mapping,file", metric, pid, "--ignore", r"\[vdso"))
            assert len(set(kernel) - set(ours)) <= 1
            assert all(0 <= value - kernel[start] <= 1024 for start, value in ours.items())


def test_an_old_kernel_says_when_it_cannot_tell_the_zero_page(launcher):
    command = ["pages", "--by", "symbol", "--metric", "rss", "--format", "json"]
    with state(launcher, "kinds", "fork") as (pid, _):
        new, old = (
            json.loads(run(*words, *command, pid).stdout)
            for words in (launcher, old_kernel(launcher))
        )
        assert new["total"] == sum(kernel_figures(pid, "Rss").values())
    assert not new["estimated"]
    assert old["estimated"] == (not is_root(launcher))
    assert old["total"] == new["total"] + (0 if is_root(launcher) else PAGE)


@pytest.mark.parametrize("metric", ["rss", "pss"])
def test_a_terabyte_with_one_page(launcher, metric):
    with state(launcher, "terabyte") as (pid, (region,)):
        with cpu_seconds_below(1):
            ours = by_start(pages(launcher, "mapping", metric, pid))
    assert ours[region] == PAGE


def test_a_hugetlb_mapping_is_address_space_only(launcher):
    with state(launcher, "hugetlb") as (pid, _):
        assert pages(launcher, "file", "vm", pid)[("/anon_hugepage",)] == 512 * PAGE
        assert ("/anon_hugepage",) not in pages(launcher, "file", "rss", pid)


def test_two_processes_in_one_address_space_count_once(launcher):
    with state(launcher, "twins") as (pid, (_, twin)):
        wait_until_asleep(twin)
        assert pages(launcher, "process", "rss", pid, twin)[()] == sum(
            kernel_figures(pid, "Rss").values()
        )
        overview = run(*launcher, "pages", pid, twin).stdout
    assert f"pid {twin} runs in the address space of pid {pid}" in overview


def test_a_process_whose_main_thread_has_exited(launcher):
    with state(launcher, "headless") as (one, _), state(launcher, "headless") as (other, _):
        totals = pages(launcher, "process,file,symbol", "uss", one, other)
    for pid in one, other:
        assert totals[(f"states (pid {pid})", str(states()), "hundred")] == 100
