"""A change with defects that come with checks and patches, and executors that mend them."""

from tests.support.reviews import both
from tests.support.scripted import finding, finds, record_of

_GAP = "\n\n# a\n# b\n# c\n\n"
RIGHT = f"TAX = 20\nSHIPPING = 5{_GAP}LIMIT = 100{_GAP}OPEN = True\n"
WRONG = f"TAX = 2\nSHIPPING = 50{_GAP}LIMIT = 1{_GAP}OPEN = True\n"


def defect(name, wrong, right, line, *, check=True, patch=True, **more):
    """A finding that a constant is wrong, with a check of its value and a patch, either of which may be left out."""
    script = {"path": f"check_{name.lower()}.py", "content": f"import cart\nassert cart.{name} == {right}\n"}
    proof = {"files": [script], "command": ["python3", script["path"]]}
    edit = {"path": "cart.py", "find": f"{name} = {wrong}\n", "replace": f"{name} = {right}\n"}
    place = {"path": "cart.py", "line": line, "quote": f"{name} = {wrong}"}
    offered = {"proof": proof if check else None, "fix": [edit] if patch is True else patch or None}
    return finding(f"{name} is wrong", evidence=[place], **offered, **more)


def tax(**how):
    return defect("TAX", 2, 20, 1, **how)


def shipping(**how):
    return defect("SHIPPING", 50, 5, 2, **how)


def limit(**how):
    return defect("LIMIT", 1, 100, 8, **how)


def found(world, agents, *findings, flags=()):
    both(agents, analyse=finds(*findings))
    return record_of(world.json("review", *flags))


def edits(shell, **answer):
    """A step of the executor."""
    return {"shell": shell, "answer": {"summary": "Done."} | answer}


def replaces(old, new, path="cart.py"):
    return f"""python3 -c 'p = "{path}"; s = open(p).read(); open(p, "w").write(s.replace("{old}\\n", "{new}\\n"))'"""


def states(result):
    return [each["state"] for each in result["findings"]]
