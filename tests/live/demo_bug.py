"""`make test-live`: the demo's bug, put to the agents that are signed in on this machine. Every call is billed.

Arguments go to `okstra run`. The agents get no traceback, so they have to find the cause in the code.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from okstra.demo.play import QUESTION
from okstra.demo.scene import build_repository
from okstra.run.published import read_record

# Either end of the fault: where the weight is left out, and where it is added up.
THE_BUG = {"catalog.py": "weight_grams=None", "pricing.py": "sum(product.weight_grams"}


def points_at_the_bug(evidence, project):
    if not (evidence.status.checked and evidence.line and evidence.path in THE_BUG):
        return False
    lines = (project / evidence.path).read_text().splitlines()[evidence.line - 1 : evidence.end_line or evidence.line]
    return any(THE_BUG[evidence.path] in line for line in lines)


def judge(record, project):
    """Prints what each agent did, and returns whether the bug survived the cross-check."""
    cited = [
        (finding, source.worker)
        for finding in record.cross_verification.findings
        for source in finding.sources
        if any(points_at_the_bug(evidence, project) for evidence in source.evidence)
    ]
    for call in record.execution_status:
        if call.failed:
            print(f"{call.worker}: its {call.call} call failed. {call.reason}")
        elif call.call == "analyse":
            print(f"{call.worker}: {'cited' if any(call.worker == who for _, who in cited) else 'missed'} the bug")
    return any(finding.standing.upheld for finding, _ in cited)


def main(flags):
    project = Path(tempfile.mkdtemp(prefix="okstra-live-")) / "shop"
    build_repository("bug", project)
    okstra = [sys.executable, "-m", "okstra", "run", QUESTION, "--task-type", "error-analysis", "--json", *flags]
    done = subprocess.run(okstra, cwd=project, stdout=subprocess.PIPE)
    result = json.loads(done.stdout)
    if not result["record"]:
        sys.exit(f"No verdict: the run in {project} ended as {result['outcome']}.")
    upheld = judge(read_record(Path(result["record"])), project)
    print(f"Report: {result['html']}")
    print("Found: a finding on the faulty line was upheld." if upheld else "Not found: no such finding was upheld.")
    sys.exit(0 if upheld else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
