"""Waiting for things to happen, and for processes to be gone."""

import time

import psutil

# A program that leaves three descendants, each harder to find than the last, and writes their ids to its argument.
BREEDER = """
import os, signal, subprocess, sys, time
nap = [sys.executable, "-S", "-c", "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(120)"]
pids = [os.getpid(), subprocess.Popen(nap).pid, subprocess.Popen(nap, start_new_session=True).pid]
source, inlet = os.pipe()
if os.fork() == 0:
    os.write(inlet, str(subprocess.Popen(nap, start_new_session=True, env={}).pid).encode())
    os._exit(0)
os.wait()
pids.append(int(os.read(source, 20)))
with open(sys.argv[1] + ".tmp", "w") as file:
    file.write(" ".join(map(str, pids)))
os.rename(sys.argv[1] + ".tmp", sys.argv[1])
"""


def eventually(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def survivors(pid_file):
    return [pid for pid in pid_file.read_text().split() if is_alive(pid)]
