"""Reads a page of the board without a browser."""

from html.parser import HTMLParser

_NOT_PROSE = ("code", "pre", "samp", "kbd", "title")
_SPOKEN_ATTRIBUTES = ("title", "aria-label", "placeholder")


class Page(HTMLParser):
    def __init__(self, reply):
        super().__init__()
        #: All of its text; and what is no command or file's text, with its labels and tooltips.
        self._all, self.prose, self._depth = [], [], 0
        self.feed(reply.text)
        self.text = " ".join("".join(self._all).split())

    def handle_starttag(self, tag, attrs):
        self._depth += tag in _NOT_PROSE
        self.prose += [value for name, value in attrs if name in _SPOKEN_ATTRIBUTES]

    def handle_endtag(self, tag):
        self._depth -= tag in _NOT_PROSE

    def handle_data(self, data):
        self._all.append(data)
        if not self._depth:
            self.prose.append(data)
