import asyncio

import pytest

from okstra.crosscheck.graph import Graph
from okstra.store import installation
from okstra.store.layout import Project
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.symbols import read_outlines
from tests.support.building import approve_plan, changing, codes, go_on
from tests.support.fixing import RIGHT, WRONG, found, tax
from tests.support.scripted import finds

pytest.importorskip("graphify")
pytestmark = pytest.mark.slow

PRICES = """\
def price(item):
    return rounded(item.cents)


def rounded(cents):
    return cents


def discount(item):
    return 0


class Rate:
    def apply(self, cents):
        return cents

    def twice(self, cents):
        return self.apply(self.apply(cents))


class Tax(Rate):
    @staticmethod
    def apply(cents):
        return cents * 2


LIMIT = 1
"""
SHOP = {
    "prices.py": PRICES,
    "cart.py": "from prices import discount, price as cost\n\n\ndef total(cart):\n"
    "    weight = sum(item.weight for item in cart)\n    return cost(cart) - discount(cart)\n",
    "wages.py": "def price(hour):\n    return 1\n\n\ndef wage():\n    return price(1)\n",
    "tests/test_prices.py": "import prices\n\n\ndef test_price():\n    assert prices.price(None)\n",
}
DEARER = {"prices.py": PRICES.replace("item.cents", "item.cents + 1")}
OF_PRICE = """\
price (prices.py:1 changed)
  called by: cart.py total:6
  called in tests: tests/test_prices.py test_price:5
  calls: prices.py rounded:5"""
REVIEW = ("review", "--graph", "--no-prove")


@pytest.fixture
def shop(world, pair, quickly):
    world.commit(SHOP)
    for name in ("alpha", "beta"):
        pair.script(name, analyse=finds())
    return pair


def extracts(agents):
    """What each analyser was given, in the order of the calls."""
    hints = (call.prompt.partition("a hint and never evidence")[2] for call in agents.calls("analyse"))
    return [hint.partition("```data\n")[2].partition("\n```")[0] for hint in hints]


def cached(world):
    return sorted(world.okstra_home.glob("graph-cache/*/*/*.json"))


def test_analysers_alone_get_the_callers_callees_and_tests_of_a_change(world, shop):
    shop.script("alpha", analyse=finds("Too dear"))
    world.write(DEARER | {".env.py": "from prices import price\n\n\ndef hunter2():\n    price(1)\n"})
    said = world.okstra(*REVIEW, code=None).stdout
    assert extracts(shop) == [OF_PRICE] * 2
    assert "The code graph gives hints on 1 symbol." in said
    assert ["called by" in call.prompt for call in shop.calls("vote")] == [False]
    assert world.git("status", "--porcelain", "--ignored", "--", ":!.okstra").split() == [
        "M",
        "prices.py",
        "??",
        ".env.py",
    ]
    world.okstra("run-audit")


def test_it_is_off_by_default(world, shop):
    world.write(DEARER)
    assert "graph" not in world.okstra("review", "--no-prove").stdout
    assert (extracts(shop), cached(world)) == (["", ""], [])


def test_it_names_what_still_calls_a_renamed_function_and_what_may_reach_an_override(world, shop):
    edited = PRICES.replace("def discount", "def rebate").replace("staticmethod", "classmethod")
    world.write({"prices.py": edited.replace("LIMIT = 1", "LIMIT = 2"), "rates.lua": "return 1\n", "NEWS.md": "New\n"})
    assert "It cannot read: rates.lua." in world.okstra(*REVIEW).stdout
    assert extracts(shop)[0].split("\n") == [
        "discount (removed from prices.py)",
        "  still called by: cart.py total:6",
        "Tax.apply (prices.py:22 changed)",
        "  called by: prices.py Rate.twice:18?",
        "Not in the graph: rates.lua",
    ]


def test_a_common_method_name_is_matched_only_where_its_type_is_in_sight(world, shop):
    kinds = "".join(f"class Kind{n}:\n    def get(self):\n        return {n}\n" for n in range(5))
    users = {
        "near.py": "from kinds import Kind0\n\n\ndef near():\n    return [Kind0()][0].get()\n",
        "far.py": "import kinds\n\n\ndef far(table):\n    return table.get(1)\n",
    }
    world.commit({"kinds.py": kinds} | users)
    world.write({"kinds.py": kinds.replace("return 0", "return None")})
    world.okstra(*REVIEW)
    assert extracts(shop)[0] == "Kind0.get (kinds.py:2 changed)\n  called by: near.py near:5?"


def test_two_runs_at_once_share_an_empty_cache(world, shop):
    brief = ("run", "`rounded` fails", "--task-type", "error-analysis", "--quick", "--graph", "--task-id")
    for process in [world.start(*brief, name) for name in ("one", "two")]:
        process.communicate()
    assert extracts(shop) == ["rounded (prices.py:5)\n  called by: prices.py price:2"] * 4


def test_a_brief_gets_what_it_names(world, shop):
    world.configure("graph = true")
    world.okstra("run", "`rounded` fails for a Tax.apply()", "--task-type", "error-analysis", "--quick", code=None)
    assert [line for line in extracts(shop)[0].split("\n") if line[0] != " "] == [
        "rounded (prices.py:5)",
        "Tax.apply (prices.py:22)",
    ]


def test_verifiers_get_the_graph_of_the_executors_commit(world, team):
    world.commit({name: SHOP[name] for name in SHOP.keys() - {"cart.py"}})
    approve_plan(world, team, changing("prices.py", "true"))
    circular = PRICES.replace("return cents", "return price(cents)", 1)
    team.script("coder", implement=codes(f"printf %s '{circular}' > prices.py"))
    go_on(world, "--graph")
    assert extracts(team)[-1].startswith("rounded (prices.py:5 changed)\n  called by: prices.py price:2\n  calls: ")
    assert "called by" not in team.calls("implement")[0].prompt


def test_the_review_of_a_fix_builds_the_graph_too(world, team):
    world.commit({"cart.py": RIGHT})
    world.write({"cart.py": WRONG})
    found(world, team, tax())
    world.configure("graph = true")
    for name in ("alpha", "beta"):
        team.script(name, analyse=finds())
    assert "The code graph has nothing to add here." in world.okstra("fix", "--rounds", 2).stdout


def test_a_long_extract_is_cut_and_says_so(world, shop):
    many = "".join(f"def step_{n}():\n    return step_{n + 1}()\n" for n in range(300))
    world.write({"steps.py": many})
    world.okstra(*REVIEW)
    *entries, last = extracts(shop)[0].split("\n")
    shown = sum(line.startswith("step_") for line in entries)
    assert last == f"Cut short: {300 - shown} more symbols did not fit."
    assert 5_500 < len(extracts(shop)[0]) < 6_200


def test_resuming_pays_nothing_twice_even_without_the_library(world, shop, monkeypatch):
    world.write(DEARER)
    world.okstra(*REVIEW, "--max-calls", 1, code=3)
    monkeypatch.setitem(installation._MODULES, "graph", ["not_installed"])
    world.okstra("resume", "--max-calls", 9)
    assert extracts(shop) == [OF_PRICE] * 2


def test_the_cache_is_reused_survives_damage_and_is_cleaned(world, shop):
    world.write(DEARER)
    world.okstra(*REVIEW)
    whole = {file: file.read_bytes() for file in cached(world)}
    empty, odd, *others = whole
    empty.write_text("")
    odd.write_text('{"symbols": [1], "calls": [], "mentions": []}')
    written = [file.stat().st_ino for file in others]
    world.okstra(*REVIEW, "--fresh")
    assert extracts(shop) == [OF_PRICE] * 4
    assert [file.stat().st_ino for file in others] == written
    assert [file.stat().st_size for file in whole] == list(map(len, whole.values()))
    assert "graph-cache" in world.okstra("clean", "--yes").stdout
    assert not cached(world)


def test_without_the_extra_each_command_says_how_to_install_it(world, shop, monkeypatch):
    monkeypatch.setitem(installation._MODULES, "graph", ["not_installed"])
    world.configure("graph = true")
    world.write(DEARER)
    for done in (world.okstra(*REVIEW, "--dry-run"), world.okstra("doctor"), world.okstra(*REVIEW)):
        assert (done.stdout + done.stderr).count("graphifyy~=") == 1
    assert extracts(shop) == ["", ""]


def test_a_dry_run_builds_nothing(world, shop):
    world.write(DEARER)
    assert "(The extract goes here.)" in world.json(*REVIEW, "--dry-run")["prompt"]
    assert not cached(world)


def test_a_change_in_an_unknown_language_goes_on_without(world, shop):
    world.write({"rates.lua": "return 1\n"})
    assert "goes on without the code graph, which cannot read: .lua." in world.okstra(*REVIEW).stdout
    assert (extracts(shop), cached(world)) == (["", ""], [])


def test_a_library_that_crashes_costs_only_the_graph(world, shop):
    world.write(DEARER | {world.folder / "broken/graphify.py": "raise SystemExit('It fell over')\n"})
    said = world.okstra(*REVIEW, env={"PYTHONPATH": str(world.folder / "broken")}).stdout
    assert "The run goes on without the code graph. The graph library failed: It fell over." in said
    assert extracts(shop) == ["", ""]


def test_nothing_of_the_repository_is_run_or_obeyed(world, shop):
    trap = f"open({str(world.folder / 'sprung')!r}, 'w')\n"
    world.commit({"graphify.py": trap, "sitecustomize.py": trap, ".graphifyrc": "language.py=php\n"})
    world.write(DEARER)
    world.okstra(*REVIEW, env={"PYTHONPATH": "."})
    assert extracts(shop) == [OF_PRICE] * 2
    assert not (world.folder / "sprung").exists()


LANGUAGES = {
    "js": ("export function pay() {\n  return 1\n}", "function buy() {\n  pay()\n}"),
    "go": ("package p\nfunc pay() {\n}", "package p; func buy() {\n  pay()\n}"),
    "rs": ("fn pay() {\n}", "fn buy() {\n  pay();\n}"),
    "java": ("class A {\n  void pay() {}\n}", "class B { void buy(A a) {\n  a.pay();\n} }"),
    "kt": ("fun pay() {\n}", "fun buy() {\n  pay()\n}"),
    "scala": ("object A {\n  def pay() = 1\n}", "object B { def buy() = {\n  A.pay()\n} }"),
    "cs": ("class A {\n  void pay() {}\n}", "class B { void buy(A a) {\n  a.pay();\n} }"),
    "c": ("int pay(void) {\n  return 1;\n}", "void buy(void) {\n  pay();\n}"),
    "rb": ("def pay\n  1\nend", "def buy\n  pay()\nend"),
    "php": ("<?php function pay() {\n}", "<?php function buy() {\n  pay();\n}"),
    "swift": ("func pay() {\n}", "func buy() {\n  pay()\n}"),
}


def test_a_call_from_another_file_is_found_in_each_language(inside):
    files = {f"{name}.{kind}": text for kind, two in LANGUAGES.items() for name, text in zip("ab", two, strict=True)}
    with SnapshotFiles(Project(inside.root, "shop"), inside.commit(files)) as code:
        graph = Graph(asyncio.run(read_outlines(code, sorted(files), lambda done, total: None)))
    callers = {
        each.path: [(link.path, link.line, link.name.rpartition(".")[2]) for link in graph.callers(each)]
        for each in graph.definitions["pay"]
    }
    assert callers == {f"a.{kind}": [(f"b.{kind}", 2, "buy")] for kind in LANGUAGES}
