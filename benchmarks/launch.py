"""Run a command, then print its exit status, wall and CPU seconds and peak memory.

A process's peak memory starts from its parent's, so this small parent starts each one.
Arguments: the most cores and the most CPU seconds, 0 being no limit, and then the command.
"""

import os
import resource
import subprocess
import sys
import time

cores, seconds = map(int, sys.argv[1:3])
if cores:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
if seconds:
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))  # SIGXCPU, and then SIGKILL
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
began = time.perf_counter()
status = subprocess.call(sys.argv[3:])
wall, use = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
gigabytes = use.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
print(f"\n{status} {wall} {use.ru_utime + use.ru_stime} {gigabytes}")
