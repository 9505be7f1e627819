"""Runs the named targets, or all, for FUZZ_SECONDS each. All that it keeps is in build/fuzz."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile

from seeds import LARGEST, ROOT, gather_samples, seeds_for

BUILD = ROOT / "build/fuzz"
FUZZER, SAMPLES, FINDINGS = BUILD / "fuzzer", BUILD / "samples", BUILD / "findings"
LIMITS = [f"-max_len={LARGEST}", "-timeout=10", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]
# Leaks are looked for once, at the end of a run.
QUICK = ["-detect_leaks=0", "-print_final_stats=1"]


def fuzzer(target, *words, **variables):
    """Runs it in an empty home, with no settings and no debuginfod."""
    with tempfile.TemporaryDirectory(prefix="proclens-fuzz-", dir="/dev/shm") as home:
        variables.update(
            PATH=os.environ["PATH"],
            HOME=home,
            FUZZ_TARGET=target,
            G_SLICE="always-malloc",
            ASAN_OPTIONS="quarantine_size_mb=16:malloc_context_size=10:handle_sigtrap=1",
            UBSAN_OPTIONS="print_stacktrace=1",
        )
        return subprocess.run(
            [FUZZER, *words],
            cwd=home,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )


def make_corpus(target, corpus):
    """Keeps only the seeds that reach something new."""
    corpus.mkdir(parents=True)
    fuzzer(
        target,
        *SAMPLES.rglob("*.lens"),
        *ROOT.glob("tests/recordings/*/*.lens"),
        FUZZ_SEEDS=str(corpus),
    )
    if any(corpus.iterdir()):
        return
    with tempfile.TemporaryDirectory() as seeds:
        for data in seeds_for(target, SAMPLES):
            with open(os.path.join(seeds, hashlib.sha1(data).hexdigest()), "wb") as file:
                file.write(data)
        fuzzer(target, "-merge=1", *LIMITS, f"-artifact_prefix={FINDINGS}/{target}-", corpus, seeds)


def fuzz(target, seconds):
    """Returns whether it found nothing."""
    corpus = BUILD / "corpus" / target
    if not corpus.exists():
        make_corpus(target, corpus)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={FINDINGS}/{target}-"]
    result = fuzzer(target, *LIMITS, *options, *QUICK, corpus)
    log = BUILD / f"{target}.log"
    log.write_text(result.stdout)
    runs = re.findall(r"number_of_executed_units: (\d+)", result.stdout) or ["?"]
    edges = re.findall(r" cov: (\d+)", result.stdout) or ["?"]
    verdict = f"FAILED: see {log.relative_to(ROOT)}" if result.returncode else ""
    print(f"{target:16}{runs[-1]:>9} runs{edges[-1]:>7} edges  {verdict}", flush=True)
    return not result.returncode


def main(words):
    if len(words) == 2 and os.path.isfile(words[1]):
        result = fuzzer(words[0], *LIMITS, os.path.abspath(words[1]))
        print(result.stdout)
        return result.returncode
    if not SAMPLES.exists():
        gather_samples(ROOT / "build/proclens", SAMPLES)
    FINDINGS.mkdir(exist_ok=True)
    targets = words or subprocess.check_output([FUZZER], env={}, text=True).split()
    results = [fuzz(target, int(os.environ.get("FUZZ_SECONDS", 30))) for target in targets]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
