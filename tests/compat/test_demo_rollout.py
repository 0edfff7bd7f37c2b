"""./dev demo --rollout, which checks on the clusters themselves which version each one runs."""

from support.paths import ROOT
from support.project import run


def test_the_bad_version_stops_at_the_canary():
    output = run(ROOT / "dev", "demo", "--rollout", timeout=550).ok().output
    stopped = output.index("failed: shop-canary\n    ConfigMap canary/shop is Degraded: CrashLoop")
    assert output.index("shop-canary failed: check errors: 0.2 is above the max") > stopped
    rolled_back = output.index("Put back: 1 Application, at 1.0.0.")
    assert output.index("shop   2.0.2   2.0.2    2.0.2") > rolled_back > stopped
