"""One name for all the ways of spelling a remote's URL."""

import os
import re
from pathlib import Path

_AZURE = (
    r"(?:dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/([^/]+)/([^/]+)/([^/]+)",
    r"dev\.azure\.com/([^/]+)/(?:([^/]+)/)?_git/([^/]+)",
    r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(?:([^/]+)/)?_git/([^/]+)",
)


def normalise_remote(url: str, relative_to: Path) -> str:
    """`host/path`, the same for SSH and HTTPS, without credentials or port."""
    place = host_and_path(url, relative_to)
    for form in _AZURE if "azure" in place or "visualstudio" in place else ():
        if found := re.fullmatch(form, place):
            organisation, project, name = found.groups()
            return f"dev.azure.com/{organisation}/{project or name}/_git/{name}"
    return place.removeprefix("altssh.").removeprefix("www.")


def host_and_path(url: str, relative_to: Path) -> str:
    """Stores hold keys of this form too, so what it gives for a URL must never change."""
    if not url:
        return ""
    network = re.fullmatch(
        r"(?!file:)[\w+]+://(?:[^/]*@)?([^/]+?)(?::\d*)?(/[^?#]*)?([?#].*)?", url
    )
    network = network or re.fullmatch(r"(?:[^/]*@)?([^/\\:]{2,}):(?!//)(.*)", url)
    if network:
        place = f"{network[1].removeprefix('ssh.')}/{(network[2] or '').strip('/')}".lower()
    else:
        place = Path(os.path.realpath(relative_to / url.removeprefix("file://"))).as_posix()
    return place.removesuffix(".git").rstrip("/")
