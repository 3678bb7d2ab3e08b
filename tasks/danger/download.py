"""Mesogeos Track A from Google Drive, which answers a request for a large file with a form to confirm."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

from ai4fire.data.downloads import download, mirrored

DRIVE = "https://drive.usercontent.google.com/download"
FILE_IDS = {
    "positives.csv": "1IYONBanlerMi84wedto-Vck8vmfnyVUR",
    "negatives.csv": "1qB6TjMCgpVvM04ysCZSgE-5sjJ2C9gNJ",
}


class _Form(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.action = ""
        self.fields: dict[str, str] = {}
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.action = given.get("action", "")
        elif tag == "input" and "name" in given:
            self.fields[given["name"]] = given.get("value", "")


def _from_drive(url: str, target: str, _: object) -> None:
    import requests

    with requests.Session() as session:
        for _attempt in ("request", "confirmation"):
            with session.get(url, stream=True, timeout=60) as response:
                response.raise_for_status()
                if "text/html" not in response.headers.get("Content-Type", ""):
                    with Path(target).open("wb") as file:
                        file.writelines(response.iter_content(2**16))
                    return
                form = _Form(response.text)
            action = urljoin(DRIVE, form.action)
            if not form.action or not (urlsplit(action).hostname or "").endswith(".google.com"):
                break
            url = f"{mirrored(action)}?{urlencode(form.fields)}"
    raise ValueError("Google Drive sent a web page, not the file; its download quota may be used up")


def fetch(_: object) -> Path:
    files = [
        download(f"{DRIVE}?id={file_id}&export=download&confirm=t", f"mesogeos/{name}", downloader=_from_drive)
        for name, file_id in FILE_IDS.items()
    ]
    return files[0].parent
