import threading
from concurrent.futures import ThreadPoolExecutor

from okstra.model.errors import Refused
from okstra.run.drive import driving
from okstra.store.layout import Project
from okstra.store.project import establish


def test_of_a_phase_and_a_stage_that_start_at_once_exactly_one_runs(inside):
    def drives(task, stage, both):
        both.wait()
        try:
            with driving(task, stage):
                both.wait()
                return True
        except Refused:
            both.wait()
            return False

    establish(Project(inside.root, "shop"))
    with ThreadPoolExecutor(2) as pool:
        for number in range(50):
            task, both = Project(inside.root, "shop").task("general", f"t{number}"), threading.Barrier(2)
            assert sum(pool.map(drives, [task] * 2, [None, 1], [both] * 2)) == 1
