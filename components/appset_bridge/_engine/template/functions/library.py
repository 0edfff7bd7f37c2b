"""Every function that Argo CD gives to templates."""

from appset_bridge._engine.template.functions import (
    argocd,
    builtins,
    cases,
    crypto,
    dates,
    encodings,
    lists,
    maps,
    numbers,
    regexps,
    semver,
    strings,
    urls,
    values,
    wrapping,
)

FUNCTIONS = {
    **builtins.table,
    **values.table,
    **strings.table,
    **numbers.table,
    **lists.table,
    **maps.table,
    **encodings.table,
    **regexps.table,
    **semver.table,
    **dates.table,
    **urls.table,
    **cases.table,
    **wrapping.table,
    **crypto.table,
    **argocd.table,
}

# What each of these reads, so that no two runs of the controller agree.
UNPREDICTABLE = {
    **dict.fromkeys(["now", "ago"], "the clock"),
    **dict.fromkeys(
        [
            *("randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric"),
            *("shuffle", "uuidv4", "bcrypt", "htpasswd", "encryptAES", "genPrivateKey"),
            *("genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey"),
            *("genSignedCert", "genSignedCertWithKey"),
        ],
        "random numbers",
    ),
}

NAMES = frozenset({*FUNCTIONS, *UNPREDICTABLE, "and", "or"})
