"""A bug of one line that `alpha` and `beta` both find, with a check and a patch. The task is `t`."""

from tests.support.building import COVERED, WRITE_UP, changing
from tests.support.fixing import WRONG, tax
from tests.support.planning import drafts
from tests.support.plans import draft
from tests.support.scripted import finds, writes

BRIEF = "# The tax is a tenth of what it should be\n\n## Expected Behavior\n- EB-001 Tax is 20 percent.\n"
REPRO = "python3 -c 'import cart; assert cart.TAX == 20'"
MENDS = {
    "shell": "sed -i 's/^TAX = .*/TAX = 20/' cart.py",
    "answer": {"summary": "Done.", "commitMessage": "Charge tax at 20 percent\n\nThe rate had lost its zero."},
}
_PULL_REQUEST = {"title": "Charge tax at 20 percent", "summary": "It was 2.", "regressionNotes": ["Totals rise."]}


def holds(state="met"):
    """A verifier's step."""
    return finds(briefItems=[{"id": "EB-001", "state": state, "why": "See cart.py."}])


def analyse_and_plan(world, agents, repro=REPRO):
    """Go as far as an approved plan. Returns the screen of the analysis."""
    world.commit({"cart.py": WRONG, "shop.py": "import cart\nprint(cart.TAX, cart.SHIPPING)\n"})
    for name in ("alpha", "beta"):
        agents.script(name, analyse=finds(tax()))
    agents.script("alpha", write=writes(endStateCoverage=COVERED))
    screen = world.okstra("run", "-", "--task-id", "t", *(["--repro", repro] if repro else []), stdin=BRIEF).stdout

    reader = {"path": "shop.py", "line": 2, "quote": "print(cart.TAX, cart.SHIPPING)"}
    for name in ("alpha", "beta"):
        agents.script(
            name, analyse=finds({"title": "Only the shop reads it", "severity": "info", "evidence": [reader]})
        )
    plan = draft(changing("cart.py", "python3 shop.py"))
    agents.script("alpha", write=[drafts(plan), WRITE_UP | {"answer": _PULL_REQUEST}])
    world.okstra("next", "t")
    world.okstra("approve", "t", "--yes")

    for name in ("alpha", "beta"):
        agents.script(name, analyse=holds())
    agents.script("coder", implement=MENDS)
    return screen
