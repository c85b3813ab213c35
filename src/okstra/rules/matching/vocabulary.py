"""The English that the matcher knows. In other languages it compares words, and sees no denial."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = _words("""
    a about actually all already also an and any are as at be because been being both bug but by can cause causes
    causing code consider could currently did do does each either ensure even for from function had has have here how
    however if in instead into is issue issues it its itself just lead leading leads like likely line lines may method
    might more must need needs no nor not of on once one only or other our out over own possible potential potentially
    rather result resulting same should since so some still such than that the their them then there these they this
    those through to use used uses using via was we were what when where whether which while who why will with within
    without would yet you
""")
"""Grammar, and what any finding might say."""

NO_BEARING = FILLER - {"used", "uses"} | _words("always correctly ever fully get gets longer properly really s too")
"""What a denial passes over on its way to the word that it denies."""

CLAUSE_BREAKS = _words("""
    , ; : — although and because but causing if leading since so though when whereas which while
""") | {" - ", " – "}

DENIALS = _words("""
    absence absent arent bypass bypassed bypasses cannot cant doesnt dont forgets forgot isnt lack lacking lacks miss
    misses missing neither never no nobody non nor not nothing nowhere omits omitted skip skipped skips wasnt
    without wont must need needs ought should
""")
"""A wish denies too: what should be validated is not."""

OPPOSITES = [
    pair.split(":")
    for pair in sorted(
        _words("""
    above:below accept:reject accurate:inaccurate acquire:release active:inactive add:remove allow:block allow:deny
    allow:disallow allow:forbid ascending:descending before:after big:small compatible:incompatible complete:incomplete
    connect:disconnect consistent:inconsistent correct:incorrect correct:wrong early:late enable:disable encode:decode
    encrypt:decrypt fast:slow finite:infinite first:last fresh:stale greater:less high:low higher:lower include:exclude
    inclusive:exclusive increase:decrease increment:decrement inside:outside keep:drop large:small larger:smaller
    legal:illegal long:short many:few match:mismatch max:min maximum:minimum mutable:immutable open:close
    overflow:underflow pass:fail positive:negative public:private required:optional secure:insecure
    sensitive:insensitive start:stop succeed:fail success:failure sufficient:insufficient sync:async
    synchronous:asynchronous true:false up:down valid:invalid
""")
    )
]
