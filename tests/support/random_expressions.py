"""Random expressions that are mostly well typed. In a form, T, N, B, L and M stand for operands."""

import re

# Real Jinja2 gives the same values for these.
COMMON = {
    "T": """
        T ~ T; T ~ N; T + T; T * 2; T[1:]; T[::-1]; T[:N]; T[0]; T|upper; T|lower; T|title; T|trim
        T|capitalize; T|reverse; T|replace(T, T); T|center(12); T|indent(N); T|truncate(9); T|first
        T|last; T|string; N|string; T|urlencode; T|wordwrap(4); T.strip(T); T.zfill(N); T.swapcase()
        T.replace('e', T); T.removeprefix(T); T.join(L); L|join(T); L|first; L|last; L|min; L|max
        L[N]; M[T]|default(T); M.get(T, T); M.a|default(T); T|default(T, true); T or T; T and T
        T if B else T; '%s-%s' % (T, N); '%5s'|format(T); '{}/{x:>4}'.format(T, x=N)
        (pools|max(attribute='size')).name; pools|join(T, attribute='name')
    """,
    "N": """
        N + N; N - N; N * N; N // 2; N % 3; N ** 2; -N; N|abs; T|length; L|length; M|count; T|int
        T|wordcount; T.count(T); T.find(T); L.count(T); N if B else N; [N, N]|sum; [N, N]|max
        (N / 4)|round|int; pools|sum(attribute='size', start=N); range(N % 5)|list|length
    """,
    "B": """
        T == T; T != T; N < N; N <= N < N; T > T; T in T; T in L; T not in M; not B; not T; not L
        B and B; B or B; N is odd; N is divisibleby 3; T is lower; T is string; M is mapping
        M[T] is defined; L[N] is undefined; T is in L; T.startswith(T); T.endswith((T, T))
        T.isdigit(); L == L; M == M; N is ge N
    """,
    "L": """
        [T, T]; L + L; L * 2; L[1:]; L[:N]; T|list; T.split('-'); L|sort; L|sort(reverse=B)
        L|reverse|list; L|unique|list; L|map('upper')|list; L|map('replace', T, T)|list
        L|select|list; L|select('ne', T)|list; L|reject('in', T)|list; M|list; M.keys()|list
        M.values()|list; M|dictsort|map('last')|list; M|dictsort(by='value')|map('first')|list
        M|items|map('join', T)|list; L|batch(2, T)|map('join')|list; L|slice(2)|map('join')|list
        L if B else L; pools|selectattr('zone', 'eq', T)|map(attribute='name')|list
        pools|rejectattr('spot')|map(attribute='name')|list
        pools|sort(attribute='zone,name')|map(attribute='name')|list
        [M, M]|map(attribute='a', default=T)|list; [M, M]|map(attribute=T, default='z')|list
        [M, M]|groupby('a', default='z')|map(attribute='grouper')|list
        [M, M]|selectattr('a', 'defined')|map(attribute='a')|list
    """,
    "M": "{T: T}; {'a': T, 'k': T}; dict(M, a=T); dict(M|items); M if B else M",
}
OURS = {
    "T": """
        T|b64encode; T|b64encode|b64decode; T|b64decode; T|sha256; M|tojson; L|toyaml; T|fromjson
        T|fromyaml; T|required; M[T]|required(T); ''|required(T); M[T]; T[T]; T|format(T); T % T
        T.format(T); '%x' % N; M|attr(T); M|pprint; M|xmlattr; T|e; T ~ B; T if B; L|map(T)|first
        L|select(T)|first; {'a': M[T]}.a; [M, M][N].a; T|round; N|filesizeformat; T|indent(T)
    """,
    "N": "L.index(T); T.index(T); T|float; N / N; T|int(base=16); T + N",
    "B": "{'a': M[T]}.a is defined; (T if B) is defined; T is none; L is sameas L",
    "L": "L|tojson|fromjson; range(N); [M, M]|sort(attribute=T); [M, M]|map(attribute=T)",
    "M": "M|merge(M); ({'a': M}|merge({'a': M if B else T})).a; M|toyaml|fromyaml; dict(**M)",
}
LEAVES = {
    "T": ["name", "key", "'a'", "''", "'12'", "' x y '"],
    "N": ["n", "0", "1", "2", "7"],
    "B": ["yes", "false"],
    "L": ["words", "[]"],
    "M": ["tags", "{}"],
}


def forms(*tables):
    return {
        kind: [form.strip() for t in tables for form in re.split(r"[;\n]", t[kind].strip())]
        for kind in LEAVES
    }


def expression(rng, shapes, leaves, kind=None, depth=3):
    kind = kind or rng.choice("TTNBLM")
    if depth == 0 or (depth < 3 and rng.random() < 0.35):
        return rng.choice(leaves[kind])
    return fill(rng, rng.choice(shapes[kind]), shapes, leaves, depth - 1)


def fill(rng, form, shapes, leaves, depth):
    def operand(found):
        return f"({expression(rng, shapes, leaves, found[0], depth)})"

    return re.sub(r"\b[TNBLM]\b", operand, form)
