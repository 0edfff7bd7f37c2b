# ruff: noqa: E501
"""Go templates for the engine and Argo CD to agree on, by topic.

Each line is a template over ``engine_sets.PARAMETERS``. One without ``{{`` is a single action.
"""

_TABLES = {
    "syntax": r"""
        a {{- .n -}} b {{ .n -}}   c {{-3}} {{- 3}}
        {{/* c */}}a {{- /* c */ -}} b
        {{/* c */ }}
        {{ /* c */}}
        {{ .n
        {{ }}
        }} {{ "}}" }} {{ "{{" }} {{`{{ .x }}`}}
        {{{ 1 }}
        {{ if .no }}a{{ else if .zero }}b{{ else if .n }}c{{ else }}d{{ end }}
        {{ with .none }}a{{ else with .map.a }}{{ .x }}{{ $.n }}{{ else }}c{{ end }}
        {{ if 1 }}a{{ else with 1 }}b{{ end }}
        {{ range .list }}a{{ else if 1 }}b{{ end }}
        {{ if 1 }}a{{ else }}b{{ else }}c{{ end }}
        {{ if 1 }}a
        {{ end }}
        {{ if }}a{{ end }}
        {{ range $i, $e := .mixed }}{{ $i }}={{ $e }},{{ . }};{{ end }}
        {{ range $k, $v := .map }}{{ $k }}={{ $v }};{{ end }}{{ range $v := .map }}{{ $v }}{{ end }}
        {{ range $k, $v := .metadata.labels }}{{ $k }}={{ $v }};{{ end }}
        {{ range .none }}a{{ else }}b{{ end }}{{ range .absent }}a{{ else }}c{{ end }}
        {{ range $e := .none }}a{{ else }}{{ $e }}{{ end }}{{ range .null }}a{{ end }}
        {{ range 3 }}{{ . }}{{ end }}{{ range $i := add 1 1 }}{{ typeOf $i }}{{ end }}
        {{ range $i, $e := 3 }}{{ end }}
        {{ range .n }}{{ end }}
        {{ range .text }}{{ end }}
        {{ range until 5 }}{{ if eq . 1 }}{{ continue }}{{ end }}{{ . }}{{ if eq . 3 }}{{ break }}{{ end }}{{ end }}
        {{ range until 2 }}a{{ range list }}{{ else }}{{ break }}{{ end }}b{{ end }}
        {{ range until 2 }}a{{ range list }}{{ else }}{{ continue }}{{ end }}b{{ end }}
        {{ break }}
        {{ range list nil }}{{ .x }}{{ end }}
        {{ range $e := list nil }}{{ $f := $e }}{{ $f.x }}{{ (.).x }}{{ end }}
        {{ $i := 0 }}{{ $e := 0 }}{{ range $i, $e = .list }}{{ end }}{{ $i }}{{ $e }}
        {{ $x := 1 }}{{ if 1 }}{{ $x := 2 }}{{ $x }}{{ end }}{{ if 1 }}{{ $x = 3 }}{{ end }}{{ $x }}
        {{ $x := 1 }}{{ $x := add $x 1 }}{{ $x }}{{ ($y := 5) }}{{ $y }}{{ $ = 7 }}{{ $ }}
        {{ if 1 }}{{ $x := 2 }}{{ end }}{{ $x }}
        {{ if 0 }}{{ $x := 2 }}{{ else }}{{ $x }}{{ end }}
        {{ if $x := .zero }}{{ else }}{{ $x }}{{ end }}{{ with $x := .n }}{{ $x }}{{ . }}{{ end }}
        {{ $x = 1 }}
        {{ $x=1 }}
        {{ $x:=1 }}{{ $x }}{{ $é := 2 }}{{ $é }}{{ $1 := 3 }}{{ $1 }}
        {{ $a, $b := .list }}
        {{ if 0 }}{{ $x = 1 }}{{ upper 1 2 }}{{ nil }}{{ now }}{{ template "x" }}{{ end }}ok
        {{ if 0 }}{{ nothing }}{{ end }}
        {{ define "t" }}[{{ . }}{{ $ }}]{{ end }}{{ template "t" .n }}{{ template "t" }}
        {{ template "t" 3 }}{{ define "t" }}{{ if . }}{{ . }}{{ template "t" sub . 1 }}{{ end }}{{ end }}
        {{ block "b" .list }}{{ first . }}{{ end }}{{ template "b" list 1 }}
        {{ define "t" }}a{{ end }}{{ define "t" }}b{{ end }}
        {{ define "t" }} {{ end }}{{ define "t" }}b{{ end }}{{ template "t" }}
        {{ define "base" }}x{{ end }}
        {{ $x := 1 }}{{ define "t" }}{{ $x }}{{ end }}
        {{ if 1 }}{{ define "t" }}{{ end }}{{ end }}
        template "missing"
        include "x" .
        tpl "x" .
        env "HOME"
        required "x" .n
        name
        .dashed-key
        index . "dashed-key"
        .text.foo
        .text.upper
        .list.0
        .null.x
        {{ .absent }} {{ .absent.x.y }} {{ .null }} {{ (.null).x }} {{ .map.a.z }} {{ .values.no }}
        {{ (.map).a.x }} {{ (index .map "a").x }} {{ $.map.a.x }} {{ dict.x }} {{ (dict "k" 1).k }}
        .n 1
        1 | .n
        {{ .absent.x 1 }} {{ 1 | .absent.x }}
        1 | 2
        {{ .n | }} {{ (.n|toString)|len }}
        len(.list)
        {{ .n | print"a" }}
        "a".x
        nil
        (1
        1)
        {{ 1 }} {{ 1.0 }} {{ 1e3 }} {{ 0x1F }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ -.5 }} {{ +1 }}
        {{ 0x1p-2 }} {{ 1e21 }} {{ 1e-5 }} {{ 0.0001 }} {{ -0.0 }} {{ 1. }} {{ 0x1e }} {{ 123456789.0 }}
        {{ 'a' }} {{ '\n' }} {{ '\'' }} {{ 'é' }} {{ '\xff' }} {{ "\x41\101\u00e9\U0001F600\t\"" }}
        {{ "\xc3\xa9" }} {{ "\xff\xfe" }} {{ "\xc3" }}{{ "\xa9" }} {{ `a\nb` }}
        'ab'
        "\d"
        "\'"
        08
        1x
        9223372036854775808
        99999999999999999999
        {{ repeat 2.0 "a" }} {{ repeat 1e1 "a" }} {{ trunc 'a' .text }}
        repeat 2.5 "a"
        repeat .n "a"
        repeat (add 1 1) "a"
        2.0 | plural "a" "b"
    """,
    "built-in functions": r"""
        {{ and 1 0 2 }} {{ and 1 2 }} {{ or 0 "" }} {{ or 0 "a" (fail "x") }} {{ 0 | or "" }} {{ and .absent 1 }}
        fail "x" | or 1
        and
        {{ not .absent }} {{ not .hollow }} {{ not .text }} {{ not nil }}
        {{ eq .n 3.0 }} {{ eq .text "a" .text }} {{ eq .absent "a" }} {{ eq .null nil }} {{ eq .map nil }}
        {{ eq (add 1 1) 2 }} {{ eq (index "a" 0) 97 }} {{ ne .absent "" }} {{ eq (rest list) nil }}
        eq .n 3
        eq .text 1
        eq .list .list
        eq .map .hollow
        eq .yes "true"
        eq 1
        {{ lt 1 2 }} {{ le .n 3.0 }} {{ gt "b" "a" }} {{ ge (int .n) 4 }} {{ lt "é" "z" }}
        lt .n 4
        lt true false
        gt .absent 1
        {{ len .unicode }} {{ len .map }} {{ len .metadata.labels }} {{ len .mixed }}
        len .n
        len .absent
        {{ index .metadata.labels "absent" }}|{{ index .map "absent" }}|{{ index .map "c" 1 }}|{{ index .list }}
        index .map "absent" "x"
        index .list 2
        index .list .zero
        index .list -1
        index .map 1
        index .absent "a"
        index .map .absent
        call .text
        {{ print 1 2 "a" 3 nil .list .no }}|{{ println 1 "a" }}|{{ print }}
        {{ html "<a href='x'>&\"" }} {{ html 1 .absent }} {{ js "a'\"<>&=\n\\é\u2028" }} {{ urlquery "a b/é~*" 1 }}
        {{ . | len }} {{ .mixed }} {{ .map }} {{ .million }} {{ .big }} {{ .metadata }} {{ .half }}
    """,
    "printf": r"""
        printf "%d %s %v %q %t" .n .n .n .n .n
        printf "%q %s %d %v %#v" .list .list .list .mixed .mixed
        printf "%#v %+v %s %#v" .map .map .map .metadata.labels
        printf "%5s|%-5s|%05s|%.2s|%5.1s|%x|% X|%#x" "é" "a" "a" "héllo" "ab" "hé" "ab" "ab"
        printf "%05d|%-5d|%+d|% d|%x|%#X|%o|%#o|%O|%b|%.3d|%8.3d|%#08x" -42 42 1 1 -255 255 8 8 8 5 5 5 255
        printf "%c|%q|%U|%#U|%+q|%#q|%#q" 233 233 233 233 "é😀" "a" "`"
        printf "%f|%.0f|%.2f|%8.2f|%-8.1f|%08.2f|%e|%.1E|%g|%.3g|%+v" .half .half .big .half .half -1.5 .big .big .big .big .half
        printf "%[2]s %[1]s %s|%*d|%-*d|%.*f" "a" "b"
        printf "%*d|%-*d|%.*f|%*d" 3 1 3 1 1 2.25 "x" 1
        {{ printf "%s %s" "a" }} {{ printf "%s" "a" 1 nil }} {{ printf "%" }} {{ printf "%z %!" 1 2 }} {{ printf "%%" }}
        {{ printf "%[3]s %[x]d %[1" 1 }} {{ printf "%s %v %d" nil .absent .null }} {{ printf "%w" "a" }}
        printf "%T %T %T %T %T %T %T" 1 .n .list .map .values (splitList "," "a") nil
        printf .n
    """,
    "strings": r"""
        {{ upper .unicode }} {{ lower "İΣ É" }} {{ title .unicode }} {{ untitle "A B" }} {{ swapcase .text }}
        {{ snakecase "HTTPServer v2Beta" }} {{ kebabcase "FooBar_baz" }} {{ camelcase "foo_bar-baz" }}
        {{ trim " \t a\u00a0\x1f " }}|{{ trimAll "$a" "$ab$" }}|{{ trimPrefix "He" .text }}|{{ trimSuffix "x" .text }}
        {{ trunc 2 .unicode }}|{{ trunc -2 .unicode }}|{{ trunc 0 .text }}|{{ trunc -99 .text }}|{{ trunc 63 .text }}
        {{ substr 1 3 .text }}|{{ substr -1 2 .text }}|{{ substr 3 -1 .text }}|{{ substr 3 99 .text }}
        substr 5 2 .text
        substr -1 99 .text
        {{ abbrev 8 .text }} {{ abbrevboth 5 10 "1234 5678 9123" }} {{ initials .text }} {{ nospace .text }}
        {{ wrap 5 .text }}|{{ wrapWith 3 "/" .text }}|{{ indent 2 .lines }}|{{ nindent 1 "" }}|{{ hello }}
        indent -1 "a"
        {{ quote .unicode .n nil .list "\x01\u00a0" }} {{ squote 1 nil "a" }} {{ cat "a" nil 1 }} {{ quote .absent }}
        {{ replace "" "-" "aé" }} {{ replace "l" "" .text }} {{ plural "a" "b" 1 }} {{ contains "" "" }}
        {{ hasPrefix "H" .text }} {{ hasSuffix "H" .text }} {{ toString .absent }} {{ toString .million }}
        upper .absent
        upper .n
        .null | lower
        {{ split "," "a,b" }} {{ (split "," "a,b")._1 }} {{ (split "," "a")._5 }} {{ splitn "," 2 "a,b,c" }} {{ splitn "" 0 "a" }}
        {{ splitList "," "" | len }} {{ splitList "" "aé" }} {{ toStrings .mixed }} {{ join "-" .mixed }} {{ join "-" .n }}
        {{ sortAlpha .list }} {{ .list }} {{ $s := splitList "," "b,a" }}{{ sortAlpha $s }} {{ $s }} {{ sortAlpha nil }}
        {{ base "a/b/" }} {{ base "" }} {{ dir "a/b/" }} {{ dir "a" }} {{ clean "//a/../../b/." }} {{ ext "a.b/c" }} {{ ext ".x" }} {{ isAbs "/" }}
        {{ osBase "/" }} {{ osDir "/a" }} {{ osClean "" }} {{ osExt "a.tar.gz" }} {{ osIsAbs "a" }}
        {{ b64enc .unicode }} {{ b64dec "aGk=" }} {{ b64dec "aGk" }} {{ b64dec "/w==" }} {{ b32enc "hi" }} {{ b32dec "NBUQ====" }}
        {{ sha1sum "é" }} {{ sha256sum "" | trunc 8 }} {{ sha512sum "a" }} {{ adler32sum "a" }}
        {{ regexMatch "^H.*x$" .text }} {{ regexMatch "(" "a" }} {{ regexFind "[a-z]+" .text }} {{ regexFindAll "l+" .text -1 }}
        {{ regexReplaceAll "(l+)" .text "$1x" }} {{ regexReplaceAll "(?P<a>l+)" .text "${a}x" }} {{ regexReplaceAllLiteral "l" .text "$1" }}
        {{ regexSplit "[ ,]*" .text 4 }} {{ regexFindAll "z" "a" -1 | toJson }} {{ regexQuoteMeta "a.b-c" }} {{ mustRegexFind "\\pL+" "é1" }}
        {{ mustRegexMatch "a" "a" }} {{ mustRegexFindAll "." "ab" 1 }} {{ mustRegexSplit "," "a,b" -1 }}
        {{ mustRegexReplaceAll "a*" "baac" "-" }} {{ mustRegexReplaceAllLiteral "^" "a" "$" }}
        mustRegexMatch "(" "a"
        regexFind "(?=a)" "a"
        {{ urlParse "https://u:p@h.test:6443/a%20b?q=1#f" }} {{ urlJoin (dict "scheme" "https" "host" "h" "path" "a b") }}
        urlParse "git@h.test:a/b.git"
        urlParse "https://h.test:port"
        {{ urlParse "https://[::1]:80" }} {{ urlParse "mailto:a@b?c" }} {{ urlJoin (dict "scheme" "s" "path" "*é" "userinfo" "a+b") }}
        {{ regexMatch "^[\\w-.]+$" "a-b.c" }} {{ regexFind "a{,2}" "aa{,2}" }} {{ regexSplit "," "" -1 | len }} {{ regexFind `{\p{L}{2}.*}` "{ab1}" }}
        {{ nospace "é" }} {{ nospace "é a" }} {{ b64dec "/w==" | b64enc }} {{ printf "%[1][1]d" 1 }}
        derivePassword 1 "long" "p" "u" "s.test"
        decryptAES "secretkey" "30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ="
    """,
    "numbers": r"""
        {{ add .n 1 "2" .half true nil }} {{ add1 .big }} {{ sub 1 .n }} {{ mul .big .big }} {{ div -7 2 }} {{ mod -7 2 }}
        div 1 0
        {{ max 1 .half "9" }} {{ biggest 1 }} {{ min .negative 1 }} {{ maxf 1 .half }} {{ minf 1 "0.5" }}
        {{ addf 0.1 0.2 }} {{ add1f .half }} {{ subf 1 0.9 }} {{ mulf 1.1 1.1 }} {{ divf 2 3 }} {{ divf 1 3e10 }}
        divf 1 0
        {{ floor -0.5 }} {{ ceil -0.5 }} {{ ceil "1.1" }} {{ round 2.345 2 }} {{ round -2.5 0 }} {{ round 2.3 0 0.2 }} {{ round 155 -1 }}
        {{ int "0x1F" }} {{ int "010" }} {{ int "08" }} {{ int "1.0" }} {{ int "1.5" }} {{ int " 1" }} {{ int64 .big }} {{ int .list }}
        {{ float64 "1e3" }} {{ float64 "inf" }} {{ float64 "1_0" }} {{ float64 "x" }} {{ atoi "010" }} {{ atoi "1.0" }} {{ toDecimal "0755" }}
        {{ until 3 }} {{ until -2 }} {{ untilStep 5 0 -2 }} {{ untilStep 0 5 0 }} {{ seq 3 }}|{{ seq 2 -1 }}|{{ seq 0 2 5 }}|{{ seq 0 }}
        until .n
    """,
    "collections": r"""
        {{ default "d" .absent }} {{ .zero | default 1 }} {{ default 1 .no }} {{ default 1 }} {{ .hollow | default .list }}
        {{ empty .none }} {{ coalesce .null "" .n }} {{ coalesce }} {{ all 1 "" }} {{ any 0 1 }} {{ ternary 1 2 .yes }}
        ternary 1 2 "true"
        ternary 1 2 .absent
        {{ typeOf .values }} {{ typeIs "float64" .n }} {{ typeIsLike "semver.Version" (semver "1") }} {{ kindOf .absent }} {{ kindIs "slice" .list }}
        {{ deepEqual .list (list "b" "a") }} {{ deepEqual .list (splitList "," "b,a") }} {{ deepEqual 3 .n }} {{ deepCopy .map }} {{ mustDeepCopy 1 }}
        deepCopy .absent
        {{ append .list 1 }} {{ prepend .list 1 }} {{ concat .list (until 2) }} {{ concat | toJson }} {{ tuple | toJson }} {{ push .none 1 }}
        {{ first .list }} {{ last .none }} {{ rest .list }} {{ rest .none | toJson }} {{ initial .list }} {{ reverse .mixed }}
        {{ compact .mixed }} {{ uniq (list 1 1.0 1 "1") }} {{ without .mixed 1 nil "x" }} {{ has 1 .mixed }} {{ has 1.0 .mixed }} {{ has "a" .absent }}
        {{ slice .mixed 1 3 }} {{ slice .list 1 }} {{ slice .none 1 }} {{ chunk 4 .mixed }} {{ typeOf (slice (until 3) 1) }}
        {{ mustAppend .list 1 }} {{ mustPush .list 1 }} {{ mustPrepend .list 1 }} {{ mustFirst .list }} {{ mustLast .list }} {{ mustRest .list }}
        {{ mustInitial .list }} {{ mustReverse .list }} {{ mustCompact .list }} {{ mustUniq .list }} {{ mustWithout .list "a" }}
        {{ mustHas "a" .list }} {{ mustSlice .list 0 1 }} {{ mustChunk 1 .list }}
        slice .text 1 2
        first .absent
        has "a" .text
        append .map 1
        chunk 0 .list
        {{ dict 1 2 "a" }} {{ get .map "no" }}|{{ get .map "b" }} {{ hasKey .map.a "z" }} {{ hasKey .absent "a" }} {{ pluck "b" .map .hollow }}
        {{ pick .map "b" "no" }} {{ omit .map "a" }} {{ keys .map .hollow | sortAlpha }} {{ values .map | len }}
        {{ $d := dict }}{{ $_ := set $d "a" 1 }}{{ $d }} {{ unset $d "a" }} {{ $_ := set . "new" 1 }}{{ .new }}
        hasKey .null "a"
        set .absent "a" 1
        hasKey .metadata.labels "env"
        get .values "v"
        keys .metadata.labels
        merge (dict) .metadata.labels
        {{ dig "a" "x" "d" .map }} {{ dig "a" "no" "d" .map }} {{ dig "a" "z" "d" .map }} {{ dig "metadata" "d" . }}
        dig "metadata" "labels" "env" "d" .
        dig "b" "x" "d" .map
        dig "a" "d" .absent
        dig "env" "d" (.metadata.labels | toJson | fromJson)
        merge (dict "a" (dict "x" "") "b" 0 "c" list "d" false) (deepCopy .map) (dict "d" true "e" nil "f" "")
        mergeOverwrite (deepCopy .map) (dict "a" (dict "x" "" "n" nil) "b" (dict) "c" list)
        {{ mustMerge .absent (dict "a" 1) }} {{ mustMergeOverwrite (dict "l" .metadata.labels) (dict "l" .values) }}
        mergeOverwrite (dict "l" .values) (dict "l" (dict "v" "2"))
        merge (dict "l" .values) (dict "l" (dict "v" "2"))
    """,
    "JSON and YAML": r"""
        {{ toJson . }} {{ toJson .absent }} {{ toJson "<&>\u2028\x7f\b\xff" }} {{ toRawJson "<&>" }} {{ mustToJson 1e21 }} {{ mustToRawJson 1e-7 }}
        {{ toPrettyJson .map }} {{ mustToPrettyJson (list .none .hollow) }} {{ toJson (float64 "nan") }}
        mustToJson (float64 "inf")
        {{ fromJson .metadata.annotations.json }} {{ fromJson "{" }} {{ fromJson "\"\\ud83d\\ude00\\ud83d\"" }} {{ fromJson "NaN" }} {{ mustFromJson " 1 " }}
        mustFromJson "{'a': 1}"
        toYaml .
        {{ toYaml .n }}|{{ toYaml "y" }}|{{ toYaml "a" }}|{{ toYaml .absent }}|{{ toYaml "" }}|{{ toYaml .lines }}|{{ toYaml "a\n\n" }}|{{ toYaml 1e20 }}
        toYaml (dict "a10" 1 "a2" 1 "B" 1 "_x" 1 "a02" 1 "1" 1 "" 1 "a" 1 "a-" 1 "é" 1)
        toYaml (list "1e3" "0755" "1:30" "2024-01-01" "2024-13-45" "~" "a: b" "- a" "a #b" "'" " a" "a\tb" "<<" "=" "*" "😀" "a \nb" " a\nb")
        toYaml (dict "k" (repeat 30 "word ") "l" (repeat 30 "word: " | trim) "m" (repeat 30 "wörd\t") (repeat 130 "k") (list (list 1)))
        {{ fromYaml "a: y\nb: 1e3\nc: 0x1F\n1: 2024-01-01" }} {{ fromYaml "" | toJson }} {{ fromYaml "a: 1\n---\n[" }} {{ fromYamlArray "[1, a]" }}
        {{ fromYaml "# c\n---\na: &x {b: 1}\nc: {b: 2, <<: *x}" }} {{ fromYamlArray "" | toJson }} {{ .map | toYaml | fromYaml | toJson }}
        fromYaml "- a"
        fromYaml "a"
        fromYaml "a: ["
        fromYamlArray "a: 1"
    """,
    "names": r"""
        {{ normalize .unicode }} {{ normalize "-A_b.C." }} {{ normalize (repeat 300 "a") | len }} {{ normalize "İK" }}
        {{ slugify .text }} {{ slugify "a.b--c" }} {{ slugify 8 "feature/one-two" }} {{ slugify 8 false "feature/one-two" }} {{ slugify 3 "abcdef" }}
        {{ slugify (repeat 20 "ab-") }} {{ slugify 0 "a-b" }} {{ slugify 0 false "a-b" }}|{{ slugify }}|{{ slugify 7 "feature-x" }}
        slugify .n "a"
        slugify .absent
    """,
    "versions": r"""
        {{ semverCompare ">=1.28" "v1.29.3-eks-1" }} {{ semverCompare ">=1.28-0" "v1.29.3-eks-1" }} {{ semverCompare "^1.2" "1.9" }}
        {{ semverCompare "~1.2" "1.3.0" }} {{ semverCompare ">=1.x" "1.0.0" }} {{ semverCompare "1.2 - 1.4" "1.4.9" }} {{ semverCompare "*" "0.0.1" }}
        {{ semverCompare ">1, <3 || 5" "2.0.0" }} {{ semverCompare "!=1.2" "1.2.3" }} {{ semverCompare "^0.0.3" "0.0.4" }} {{ semverCompare "<=1" "1.9" }}
        semverCompare "" "1"
        semverCompare ">1" "latest"
        {{ $v := semver "v1.02-rc.1+b" }}{{ $v }} {{ $v.Major }} {{ $v.Minor | add1 }} {{ $v.Prerelease }} {{ $v.Metadata }} {{ $v.Original }} {{ toJson $v }}
        {{ $v := semver "1.2.3" }}{{ $v.Compare (semver "1.10") }} {{ semver "1" | $v.GreaterThan }} {{ $v.IncMinor }} {{ gt $v.Patch 2 }}
        (semver "1").major
        (semver "1").LessThan "2"
    """,
    "dates": r"""
        {{ date "2006-01-02 15:04 MST" 86400 }} {{ dateInZone "Jan _2 3PM -07" 0 "Asia/Tokyo" }} {{ date_in_zone "15" 0 "Nowhere" }} {{ htmlDate 0 }}
        {{ $t := toDate "2006-01-02" "2024-02-29" }}{{ $t }} {{ unixEpoch $t }} {{ $t.Year }} {{ toJson $t }} {{ htmlDateInZone $t "UTC" }}
        {{ $t := mustToDate "2006" "2024" }}{{ dateModify "-1.5h" $t }} {{ date_modify "x" $t }} {{ mustDateModify "1s" $t | must_date_modify "1ms" }}
        {{ toDate "2006" "x" }} {{ duration "95" }} {{ duration 95 }} {{ duration (add 3600) }} {{ durationRound "49h" }} {{ durationRound "1s" }}
        mustToDate "2006" "x"
        unixEpoch 1
    """,
}
_MISSING_KEYS = r"""
    .absent
    .absent.x
    .null
    .map.a.z
    .values.absent
    .absent | default "d"
    index . "absent" | default "d"
    index .metadata.labels "absent"
    (index . "absent").x
    hasKey .absent "a"
    {{ if .absent }}a{{ end }}
    {{ range .metadata.absent }}a{{ end }}
    dig "absent" "d" .
"""


def _templates(lines):
    stripped = (line.strip() for line in lines.strip().splitlines())
    return [line if "{{" in line else f"{{{{ {line} }}}}" for line in stripped]


# By topic: the templates, and the set's goTemplateOptions.
EXPRESSIONS = {topic: (_templates(lines), ()) for topic, lines in _TABLES.items()} | {
    option: (_templates(_MISSING_KEYS), (option,))
    for option in ("missingkey=error", "missingkey=zero", "missingkey=invalid")
}
