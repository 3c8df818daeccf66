"""Plays an editor: it speaks the protocol to a real `irtool lsp`."""

import json
import re
import subprocess
import sys
from itertools import count

URI = "file:///test.mlir"


class Refused(Exception):
    pass


class Editor:
    def __init__(self, *flags, capabilities=None, codec="utf-16-le"):
        command = [sys.executable, "-m", "irtool", "lsp", *flags]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers, self.codec, self.text, self.told = count(1), codec, None, []
        self.request("initialize", processId=None, rootUri=None, capabilities=capabilities or {})
        self.notify("initialized")

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def notify(self, method, **params):
        self.send(method=method, params=params or {})

    def receive(self):
        header = b"".join(iter(lambda: self.server.stdout.readline().strip(), b""))
        message = json.loads(self.server.stdout.read(int(re.match(rb"Content-Length: (\d+)", header)[1])))
        if message.get("method") == "workspace/applyEdit":
            self.apply(message["params"]["edit"])
            self.send(id=message["id"], result={"applied": True})
        if message.get("method") == "window/showMessage":
            self.told.append(message["params"]["message"])
        return message

    def request(self, method, **params):
        self.send(id=(number := next(self.numbers)), method=method, **({"params": params} if params else {}))
        while (message := self.receive()).get("id") != number or "method" in message:
            pass
        if "error" in message:
            raise Refused(message["error"]["message"])
        return message["result"]

    def leave(self):
        self.request("shutdown")
        self.send(method="exit")
        self.server.communicate(timeout=30)
        return self.server.returncode

    def open(self, text):
        """Gives the diagnostics."""
        self.text, version = text, next(self.numbers)
        document = {"uri": URI, "languageId": "mlir", "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)
        return self.diagnostics(version)

    def change(self, text, changes=None):
        self.text, version = text, next(self.numbers)
        document = {"uri": URI, "version": version}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=changes or [{"text": text}])
        return version

    def diagnostics(self, version):
        while (params := self.receive().get("params", {})).get("version") != version:
            pass
        return params["diagnostics"]

    def position(self, place):
        """`place` is an offset, or a piece of the text with a bar at the cursor."""
        offset = place if isinstance(place, int) else self.text.index(place.replace("|", "")) + place.index("|")
        lines = self.text[:offset].split("\n")
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(self.codec)) // len("a".encode(self.codec))}

    def offset(self, position):
        lines = self.text.split("\n")
        before = lines[position["line"]].encode(self.codec)[: position["character"] * len("a".encode(self.codec))]
        return sum(len(line) + 1 for line in lines[: position["line"]]) + len(before.decode(self.codec))

    def covered(self, range):
        return self.text[self.offset(range["start"]) : self.offset(range["end"])]

    def ask(self, method, place, **more):
        return self.request(f"textDocument/{method}", textDocument={"uri": URI}, position=self.position(place), **more)

    def apply(self, edit):
        edits = edit["changes"][URI] if "changes" in edit else edit["documentChanges"][0]["edits"]
        changes = []
        for each in sorted(edits, key=lambda each: self.offset(each["range"]["start"]), reverse=True):
            start, end = (self.offset(each["range"][side]) for side in ("start", "end"))
            self.text = self.text[:start] + each["newText"] + self.text[end:]
            changes.append({"range": each["range"], "text": each["newText"]})
        self.change(self.text, changes)

    def rename(self, place, name):
        self.apply(self.ask("rename", place, newName=name))
        return self.text

    def hover(self, place):
        return (self.ask("hover", place) or {"contents": {"value": ""}})["contents"]["value"]

    def completions(self, place):
        return {item["label"]: item for item in self.ask("completion", place)["items"]}

    def symbols(self):
        return self.request("textDocument/documentSymbol", textDocument={"uri": URI})

    def actions(self, place):
        at = self.position(place)
        asked = {"textDocument": {"uri": URI}, "range": {"start": at, "end": at}, "context": {"diagnostics": []}}
        return {action["title"]: action["command"] for action in self.request("textDocument/codeAction", **asked)}

    def act(self, place, title):
        command = self.actions(place)[title]
        self.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        return self.text
