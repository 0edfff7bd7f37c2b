"""Install Pulumi's Kubernetes provider and YAML host, which no package registry carries."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from appset_bridge._sandbox.conda import building, cache_directory, say
from tools.programs import GO, PULUMI, provider_in, provider_version
from tools.python import ROOT, call, digest

MODULE = ROOT / "tools" / "plugins"
CLI_MODULE, CURRENT_CLI = ROOT / "tools" / "current_pulumi", "3.277.0"  # as its go.mod has it
YAML_VERSION = "1.25.0"
PROVIDER = "pulumi-resource-kubernetes"
YAML_HOST = "pulumi-language-yaml"


def ensure_provider() -> None:
    """Get both plugins once, and put them where Pulumi finds them with today's PULUMI_HOME."""
    plugins = plugin_cache()
    with building(plugins) as needed:
        if needed:
            fetch(plugins)
    home = Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi")
    _place(plugins / PROVIDER, provider_in(home), os.symlink)
    # The host looks for the other language hosts beside its real self.
    _place(plugins / YAML_HOST, PULUMI.install() / YAML_HOST, shutil.copy)


def plugin_cache() -> Path:
    sources = [(MODULE / name).read_text() for name in ("go.mod", "kubernetes/main.go")]
    return cache_directory() / "plugins" / f"{provider_version()}-{digest(*sources)}"


def fetch(into: Path) -> None:
    say("Downloading Pulumi's Kubernetes provider and YAML host")
    if not _download("resource", "kubernetes", provider_version(), into):
        say(
            "Pulumi's download cannot be reached, so the provider is built from its Go module.\n"
            "That happens once. It takes 7 to 12 minutes on two cores and fetches 800 MB."
        )
        _build("./kubernetes", into / PROVIDER, f"-X main.version={provider_version()}")
    if not _download("language", "yaml", YAML_VERSION, into):
        say("Building the YAML host from its Go module: under a minute after the provider.")
        _build(f"github.com/pulumi/pulumi-yaml/cmd/{YAML_HOST}", into / YAML_HOST)


def _download(kind: str, name: str, version: str, into: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=into) as home:
        try:
            subprocess.run(
                [PULUMI.install() / "pulumi", "plugin", "install", kind, name, version],
                env=os.environ | {"PULUMI_HOME": home},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=300,
            )
        except subprocess.SubprocessError:
            return False
        binary = Path(home, "plugins", f"{kind}-{name}-v{version}", f"pulumi-{kind}-{name}")
        binary.rename(into / binary.name)
        return True


def build_current_cli() -> Path:
    """The folder of a current Pulumi CLI, beside the language hosts of the pinned one."""
    folder = cache_directory() / "programs" / f"pulumi-{CURRENT_CLI}"
    with building(folder) as needed:
        if needed:
            say(f"Building Pulumi {CURRENT_CLI} from its Go module: about 10 minutes, once.")
            stamp = f"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{CURRENT_CLI}"
            _build(
                "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", folder / "pulumi", stamp, CLI_MODULE
            )
            for host in PULUMI.install().glob("pulumi-*"):
                shutil.copy(host, folder)
    return folder


def _build(package: str, binary: Path, link_flags: str = "", module: Path = MODULE) -> None:
    go = shutil.which("go") or GO.install() / "go"
    # Unoptimised code builds a third faster and deploys no slower.
    flags = ("-buildvcs=false", "-gcflags=all=-N -l -dwarf=false", f"-ldflags=-s -w {link_flags}")
    env = os.environ | {"CGO_ENABLED": "0", "GOGC": "400", "GOWORK": "off"}
    call(go, "build", *flags, "-o", binary, package, cwd=module, env=env)


def _place(binary: Path, place: Path, put: Callable[[Path, Path], object]) -> None:
    if not place.exists():
        place.parent.mkdir(parents=True, exist_ok=True)
        draft = place.with_name(f".{place.name}.{os.getpid()}")
        put(binary, draft)
        draft.replace(place)
