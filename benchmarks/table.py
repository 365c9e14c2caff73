"""Measuring each analysis at each size, a row at a time."""

import shutil
import sys
import time
import traceback

from numba.core.event import install_recorder

from benchmarks.analyses import ANALYSES
from benchmarks.choosing import choose
from benchmarks.measure import CAN_PIN, CutOff, process, table_head, table_row
from benchmarks.peers.samplers import least_ess

SIZES = ("small", "usual", "large")
COLUMNS = ("Analysis", "Size", "First run", "Two cores", "One core", "CPU", "API", "Memory")
COLUMNS += ("Peer's CPU", "Ratio")
PEER_SECONDS = 20


def print_table(requests, seed, folder) -> list[str]:
    """Gives the rows that failed."""
    rows = choose(requests, ANALYSES, lambda _: SIZES)
    print(f"Inputs from `--seed {seed}`. Times are seconds, and memory is GB.\n")
    print(table_head(*COLUMNS), flush=True)
    failed, cut_off = [], {}
    for name, size in rows:
        analysis, place = ANALYSES[name], SIZES.index(size)
        count = analysis.count(place)
        (own := folder / name).mkdir()
        try:
            job = analysis.build(own, count, seed)
            cells, cpu, result = measure(job, own, first=place == 0)
            if cut_off.get(name, place) < place:
                cells += ["over at a smaller size", ""]
            elif job.peer:
                try:
                    cells += beside(job.peer, cpu, result)
                except CutOff as stop:
                    cut_off[name] = place
                    cells += over(job.peer, cpu, *stop.args)
        except Exception:  # the other rows are still worth having
            traceback.print_exc()
            failed.append(f"{name}:{size}")
            cells = ["failed"]
        cells = [f"{name}:{size}", analysis.words.format(count), *cells]
        print(table_row(*cells, *[""] * (len(COLUMNS) - len(cells))), flush=True)
        shutil.rmtree(own)
    return failed


def measure(job, folder, first):
    """Our own cells, the CPU seconds of the command, and the result of the call."""

    def run(label, cores=2, **variables):
        return process(*job.command, "--out", folder / label, cores=cores, **variables)

    cold = run("first", NUMBA_CACHE_DIR=str(folder / "cache")) if first else None
    seconds, result = warm_call(job.call, folder / "call")  # which fills the cache for the rest
    two, one = run("two"), run("one", cores=1) if CAN_PIN else None
    walls = [marked(cost.wall, cost.converged) if cost else "" for cost in (cold, two, one)]
    rest = [f"{two.cpu:.1f}", marked(seconds, result.converged), f"{two.gigabytes:.2f}"]
    return walls + rest, two.cpu, result


def warm_call(call, out):
    """The wall seconds and the result of a call, made again if it had to import or compile."""
    modules = len(sys.modules)
    with install_recorder("numba:compile") as compiled:
        timed = _timed(call, out)
    return _timed(call, out) if compiled.buffer or len(sys.modules) > modules else timed


def _timed(call, out):
    began = time.perf_counter()
    result = call(out=out)
    return time.perf_counter() - began, result


def marked(seconds, converged):
    return f"{seconds:.1f}" + " (not converged)" * (not converged)


def beside(peer, cpu, result):
    if not (theirs := peer.run(cpu_limit=PEER_SECONDS)):
        return [f"{peer.name} is not installed", ""]
    words, ratio = f"{peer.name} {theirs.cpu:.1f}", theirs.cpu / cpu
    if peer.judged:
        our_ess, their_ess = least_ess(peer.judged(result.parameters)), least_ess(theirs.summaries)
        words += f", ESS {their_ess:,.0f} to our {our_ess:,.0f}"
        ratio *= our_ess / their_ess
    return [words, f"{ratio:,.1f}"]


def over(peer, cpu, used):
    """A sampler that was cut off leaves no draws, and so no bound on the ratio."""
    bound = "" if peer.judged else f"over {used / cpu:.1f}"
    return [f"{peer.name} over {used:.0f}", bound]
