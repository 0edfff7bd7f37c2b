"""Go templates, rendered by argocd-server and by us.

It runs the controller's own rendering code, and answers ten times faster than a stored set.
"""

import re
from random import Random

import pytest

from appset_bridge._core.marks import to_json
from appset_bridge._engine.generate import generate
from appset_bridge._engine.template.functions.library import FUNCTIONS, UNPREDICTABLE
from appset_bridge._engine.world import World
from support.argocd import version
from support.engine_expressions import EXPRESSIONS
from support.engine_sets import CLUSTERS, expression_set, shown
from support.hub import Hub

WORLD = World(CLUSTERS, versions=[version()])
ROUNDS = 8
CASES = [
    pytest.param(text, options, id=f"{topic}: {text[:60]}")
    for topic, (texts, options) in EXPRESSIONS.items()
    for text in texts
]
OF_ANY_TYPE = (
    *(".text", ".empty", ".n", ".half", ".negative", ".million", ".yes", ".null", ".absent"),
    *(".list", ".mixed", ".none", ".map", ".values", "nil", "0", "2", "-1", "1.5", '"2.5"'),
    *('"0x10"', "(add 2)", "(until 3)", '(splitList "," "b,a")', "(rest list)", '(index "a" 0)'),
)
OF_TYPE = {
    "str": ('""', '"a"', '"l"', '"a/b.c"', '" x-Y_z 1 "', '"1.2"', ".text", ".lines"),
    "int": ("-2", "0", "1", "2", "7"),
    "bool": ("true", "false"),
    "float": ("0.2", "1"),
    "Map": (".hollow", ".absent", '(dict "a" (dict "x" 0) "b" "")', "(deepCopy .map)"),
    "Moment": ('(toDate "2006" "2020")',),
}


@pytest.fixture(scope="module")
def oracle(sandbox):
    hub = Hub(sandbox).wiped()
    hub.apply(*CLUSTERS)

    def render(*texts, options=()):
        """None if Argo CD refuses them."""
        try:
            return [shown(each) for each in hub.generate(expression_set(*texts, options=options))]
        except ValueError as error:
            assert re.search("failed to (parse|execute go) template", str(error))
            return None

    hub.wait_for(lambda: render("a") == [["a"]])
    return render


def ours(text, options=()):
    result = generate(expression_set(text, options=options), WORLD)
    return result.not_predicted or (None if result.stopped else [shown(result.applications[0])])


@pytest.mark.parametrize(("text", "options"), CASES)
def test_written_templates(oracle, text, options):
    assert ours(text, options) == oracle(text, options=options)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"buildCustomCert", "derivePassword"}))
def test_each_function_on_random_arguments(oracle, name):
    function, random = FUNCTIONS[name], Random(name)
    for _ in range(5):
        kinds = (*function.fixed, *[function.rest] * random.randint(0, 3 if function.rest else 0))
        arguments = " ".join(random.choice(OF_TYPE.get(kind, OF_ANY_TYPE)) for kind in kinds)
        text = f"{{{{ $r := {name} {arguments} }}}}{{{{ $r }}}} {{{{ typeOf $r }}}}"
        result = ours(text)
        if isinstance(result, str):
            assert "clock" in result or "order of keys" in result
        else:
            assert result == oracle(text), text


PATTERN_PIECES = r"""
    a b . \d \w \s \W \b \B ^ $ \A \z \Z [a-c] [^a] [[:alpha:]] [\w-.] []a] [] \pL \p{Greek} \x41
    \x{e9} \101 \1 \Qa.\E \. \_ é { } a{2} a{,2} a{1001} (?i) (?s) (?m) (?U) (?x) (?P<n>a+) (?<m>b)
    (a|b) () (a)? (?=a) | * + ? *? ** *+ \C \n \h , [z-a]
"""
SUBJECTS = ("", "ab aab", "Aé ü1_b-c.d", "a\nb\n", "a,b,,c", "αβ 12", "aa{,2}", "baac")
REPLACEMENTS = ("-", "$1", "${1}x", "$1x", "$n|${m}", "$$", "$", "${", "$0$0", "$01", "\\1")


@pytest.mark.parametrize("seed", range(8))
def test_random_regular_expressions(oracle, seed):
    random, outcomes = Random(seed), set()
    for _ in range(25):
        pattern = "".join(random.choices(PATTERN_PIECES.split(), k=random.randint(1, 4)))
        given = " ".join(map(to_json, (pattern, random.choice(SUBJECTS))))
        count, replacement = random.randint(-1, 2), to_json(random.choice(REPLACEMENTS))
        calls = (
            *(f"{name} {given}" for name in ("regexMatch", "regexFind")),
            *(f"{name} {given} {count}" for name in ("regexFindAll", "regexSplit")),
            *(f"regexReplaceAll{how} {given} {replacement}" for how in ("", "Literal")),
            f"regexQuoteMeta {to_json(pattern)}",
        )
        text = "".join(f"{{{{ {call} | toJson }}}}" for call in calls)
        outcomes.add((result := ours(text)) is None)
        assert result == oracle(text), text
    assert outcomes == {True, False}


def test_a_pattern_that_would_make_a_backtracking_matcher_hang(oracle):
    text = '{{ repeat 200 "a" | printf "%sb" | regexMatch "^(a+)+$" }}'
    assert ours(text) == oracle(text) == [["false"]]


def test_the_unpredictable_functions_exist(oracle):
    text = f"{{{{ if false }}}}{{{{ list {' '.join(UNPREDICTABLE)} }}}}{{{{ end }}}}parsed"
    assert ours(text) == oracle(text) == [["parsed"]]


def pieces(random, choices, most):
    return "".join(random.choices(choices, k=random.randint(0, most)))


def text_calls(random):
    text = to_json(pieces(random, [*"aabZZQ12-_ .,+ \téÉßǅ日²", "HTTP", "xx", "\u00a0"], 9))
    plain = ("title", "untitle", "swapcase", "initials", "camelcase", "snakecase", "kebabcase")
    yield from (f"{name} {text}" for name in (*plain, "adler32sum", "b32enc"))
    words = to_json(pieces(random, ["a", "bb", "cccccc", " ", " ", "é"], 12))
    width, start = random.randint(-1, 12), random.randint(-1, 14)
    yield from (f"{call} {words}" for call in (f"abbrev {width}", f"abbrevboth {start} {width}"))
    yield from (f"{call} {words}" for call in (f"wrap {width}", f'wrapWith {width} "/"'))


def encoding_calls(random):
    for _ in range(6):
        text = pieces(random, ["A", "B", "NBUQ", "\n"], 6) + "=" * random.choice([0, 1, 2, 3, 4, 6])
        text = to_json(text + pieces(random, [*"=A\n!"], 2))
        yield from (f"{name} {text}" for name in ("b64dec", "b32dec"))


LAYOUT_PIECES = """
    2006 06 01 1 Jan January Mon Monday 02 2 _2 __2 002 15 03 3 04 4 05 5 PM pm MST -07 -0700 -07:00
    -07:00:00 Z07:00 Z070000 .000 .999 ,99 - : T _ x 7
"""
ZONES = ("UTC", "Local", "", "Europe/Amsterdam", "America/St_Johns", "Asia/Kathmandu", "Nowhere")


def time_calls(random):
    layout = to_json(pieces(random, [*LAYOUT_PIECES.split(), *" " * 8], 8))
    when = random.randint(-(10 ** random.randint(8, 11)), 10 ** random.randint(8, 12))
    printed = f'dateInZone {layout} {when} "{random.choice(ZONES)}"'
    yield printed
    damage = random.choice(
        ["", "", '| replace "0" ""', '| replace "1" "3"', "| lower", "| trunc 9"]
    )
    yield f"{printed} {damage} | toDate {layout} | toString"
    change = to_json(
        pieces(random, ["-", "1h", "30m", ".5s", "1.ms", "0", "7us", "9", "d", "."], 3)
    )
    start = f'toDate "2006-01-02" "2024-02-29" | dateModify {change}'
    yield from (f"{start} | toString", f"({start}).Format {layout}", f"durationRound {change}")
    yield f'duration "{when // 10 ** random.randint(0, 9)}"'


@pytest.mark.parametrize("calls", [text_calls, encoding_calls, time_calls])
def test_random_texts_and_times(oracle, calls):
    random = Random(calls.__name__)
    for _ in range(ROUNDS):
        every = [call for _ in range(25) for call in calls(random)]
        texts = [f"{{{{ {call} | quote }}}}" for call in every]
        [application] = generate(expression_set(*texts), WORLD).applications
        results = zip(every, shown(application), oracle(*texts)[0], strict=True)
        assert [each for each in results if each[1] != each[2]] == []


def test_derived_passwords(oracle):
    forms = ("maximum", "long", "long", "medium", "short", "basic", "pin", "other")
    text = " ".join(
        f'{{{{ derivePassword {n} "{form}" "p" "ü" "s" }}}}' for n, form in enumerate(forms)
    )
    assert ours(text) == oracle(text)
