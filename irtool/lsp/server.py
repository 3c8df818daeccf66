"""The protocol: each request, and the module that answers it."""

import asyncio
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from irtool.errors import Error
from irtool.ir import IRError, collect_diagnostics, op_class
from irtool.ir.crashes import naming_crashes
from irtool.lsp import actions, completion, navigation
from irtool.lsp.diagnostics import diagnostics
from irtool.lsp.document import Document, Part
from irtool.lsp.hover import hover
from irtool.lsp.signatures import describe_op
from irtool.plugins import load_installed_plugins, load_plugin
from irtool.rewrite.pipeline import parse_steps

RUN_PASS = "irtool.runPass"
_PAUSE_SECONDS = 0.1
"""Keys that come faster than this are checked together."""


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """In place of pygls's own, which changes the wrong line after a form feed or U+2028."""
        server.stop_waiting(uri := params.text_document.uri)
        server.documents[uri] = server.document(uri).changed(params.content_changes)
        self.workspace.get_text_document(uri).version = params.text_document.version
        server.waiting[uri] = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, server.publish, uri)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("irtool", version("irtool"), protocol_cls=_Protocol)
        self.passes: Sequence[str] = ()
        self.documents: dict[str, Document] = {}
        self.waiting: dict[str, asyncio.TimerHandle] = {}
        self.was_shut_down = False

    def document(self, uri: str) -> Document:
        if uri not in self.documents:
            raise _refusal(f"{uri} is not open")
        return self.documents[uri]

    def locate(self, params: types.TextDocumentPositionParams) -> tuple[Part, int]:
        return self.document(params.text_document.uri).locate(params.position)

    def stop_waiting(self, uri: str) -> None:
        if timer := self.waiting.pop(uri, None):
            timer.cancel()

    def publish(self, uri: str) -> None:
        found = [each for part in self.documents[uri].parts for each in diagnostics(part)]
        number = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, number))

    def tell(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, message))

    def edit(self, uri: str, edits: list[types.TextEdit]) -> types.WorkspaceEdit:
        """With the text's version where the editor can check it, so that a late edit spoils nothing."""
        workspace = self.client_capabilities.workspace
        if not (workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes):
            return types.WorkspaceEdit(changes={uri: edits})
        target = types.OptionalVersionedTextDocumentIdentifier(uri, self.workspace.get_text_document(uri).version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, edits)])


server = Server()


def serve(passes: Sequence[str] = (), plugins: Sequence[str] = ()) -> int:
    """Answer on standard input and output until the editor leaves. Gives the exit status that the protocol asks for."""
    # What a plug-in prints must not get among the messages.
    messages = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    load_installed_plugins()
    for path in plugins:
        load_plugin(path)
    parse_steps(passes)
    server.passes = passes
    server.start_io(stdout=messages)
    return int(not server.was_shut_down)


def _refusal(message: str) -> JsonRpcException:
    return JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value)


@server.feature(types.SHUTDOWN)
def _shutdown(params: None) -> None:
    server.was_shut_down = True


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    server.stop_waiting(uri := params.text_document.uri)
    server.documents[uri] = Document(params.text_document.text, server.workspace.position_encoding or "utf-16")
    server.publish(uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.stop_waiting(uri := params.text_document.uri)
    server.documents.pop(uri, None)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.TextDocumentPositionParams) -> types.Hover | None:
    return hover(*server.locate(params))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.TextDocumentPositionParams) -> types.Location | None:
    part, offset = server.locate(params)
    name = navigation.definition_at(part, offset)
    return types.Location(params.text_document.uri, part.range(name.start, name.end)) if name else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(params: types.ReferenceParams) -> list[types.Location]:
    part, offset = server.document(uri := params.text_document.uri).locate(params.position)
    names = navigation.references_at(part, offset)
    shown = (each for each in names if params.context.include_declaration or not each.is_definition)
    return [types.Location(uri, part.range(each.start, each.end)) for each in shown]


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
def _highlights(params: types.TextDocumentPositionParams) -> list[types.DocumentHighlight]:
    part, offset = server.locate(params)
    kinds = types.DocumentHighlightKind.Read, types.DocumentHighlightKind.Write
    names = navigation.references_at(part, offset)
    return [types.DocumentHighlight(part.range(each.start, each.end), kinds[each.is_definition]) for each in names]


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(params: types.TextDocumentPositionParams) -> types.Range | None:
    part, offset = server.locate(params)
    name = part.outline.name_at(offset)
    return part.range(name.start, name.end) if name and navigation.definition_at(part, offset) else None


@server.feature(types.TEXT_DOCUMENT_RENAME)
def _rename(params: types.RenameParams) -> types.WorkspaceEdit:
    part, offset = server.document(uri := params.text_document.uri).locate(params.position)
    try:
        return server.edit(uri, navigation.rename(part, offset, params.new_name))
    except Error as error:
        raise _refusal(str(error)) from None


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    return [each for part in server.document(params.text_document.uri).parts for each in navigation.symbols(part)]


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(completion.TRIGGERS, resolve_provider=True))
def _completion(params: types.TextDocumentPositionParams) -> types.CompletionList:
    return completion.complete(*server.locate(params))


@server.feature(types.COMPLETION_ITEM_RESOLVE)
def _completion_details(item: types.CompletionItem) -> types.CompletionItem:
    if isinstance(item.data, str) and (cls := op_class(item.data)):
        item.documentation = types.MarkupContent(types.MarkupKind.Markdown, describe_op(cls))
    return item


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.RefactorRewrite]))
def _code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    part, offset = server.document(uri := params.text_document.uri).locate(start := params.range.start)
    kind, function = types.CodeActionKind.RefactorRewrite, actions.function_at(part, offset)
    is_wanted = not params.context.only or any(f"{kind.value}.".startswith(each + ".") for each in params.context.only)
    if not (is_wanted and function and function.symbol and part.analysis.checked[0]):
        return []
    passes = dict.fromkeys([*server.passes, *actions.offered_passes(part, function)])
    titles = {name: f"Run {name} on @{function.symbol.text}" for name in passes}
    return [
        types.CodeAction(
            title, kind, command=types.Command(title, RUN_PASS, arguments=[uri, start.line, start.character, name])
        )
        for name, title in titles.items()
    ]


@server.command(RUN_PASS)
def _run_pass(uri: str, line: int, character: int, pipeline: str) -> None:
    part, offset = server.document(uri).locate(types.Position(line, character))
    if (function := actions.function_at(part, offset)) is None:
        raise _refusal("there is no function here")
    try:
        with collect_diagnostics() as remarks, naming_crashes("irtool"):
            edits = actions.run_pass(part, function, pipeline)
    except IRError as error:
        raise _refusal(f"'{pipeline}' is not applied: {error.diagnostics[0].message}") from None
    except Error as error:
        raise _refusal(str(error)) from None
    if remarks:
        server.tell(types.MessageType.Warning, "\n".join(dict.fromkeys(each.message for each in remarks)))
    if edits:
        server.workspace_apply_edit(types.ApplyWorkspaceEditParams(server.edit(uri, edits), f"Run {pipeline}"))
    else:
        server.tell(types.MessageType.Info, f"'{pipeline}' changes nothing in this function")
