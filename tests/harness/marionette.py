# SPDX-License-Identifier: GPL-2.0
"""Lets Selenium drive Firefox without geckodriver, which Debian does not have.

Firefox itself takes WebDriver's commands, in a protocol named Marionette: each message is its
length, a colon and a JSON array.
"""

import itertools
import json
import socket

from selenium.webdriver.remote.command import Command

COMMANDS = {
    Command.NEW_SESSION: "NewSession", Command.SET_TIMEOUTS: "SetTimeouts",
    Command.GET: "Navigate", Command.REFRESH: "Refresh", Command.GET_TITLE: "GetTitle",
    Command.GO_BACK: "Back", Command.GO_FORWARD: "Forward",
    Command.GET_CURRENT_URL: "GetCurrentURL", Command.SET_WINDOW_RECT: "SetWindowRect",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
    Command.W3C_EXECUTE_SCRIPT_ASYNC: "ExecuteAsyncScript",
    Command.W3C_ACTIONS: "PerformActions", Command.W3C_CLEAR_ACTIONS: "ReleaseActions",
    Command.FIND_ELEMENT: "FindElement", Command.GET_ELEMENT_TEXT: "GetElementText",
    Command.SCREENSHOT: "TakeScreenshot",
}


class Marionette:
    """A command executor for selenium.webdriver.Remote."""

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
        self.numbers = itertools.count()
        self.receive()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            if not byte:
                raise ConnectionError("Firefox has quit")
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        number = next(self.numbers)
        message = json.dumps([0, number, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        # A test that timed out leaves its answer unread.
        while (answer := self.receive())[1] != number:
            pass
        _, _, error, result = answer
        if error:
            raise RuntimeError(f"{command}: {error['error']}: {error['message']}")
        return result

    def execute(self, command, params):
        params.pop("sessionId", None)
        if command == Command.NEW_SESSION:
            return {"value": self.call("WebDriver:NewSession")}
        if command == Command.SCREENSHOT:
            params["full"] = False
        result = self.call(f"WebDriver:{COMMANDS[command]}", **params)
        return result if result and "value" in result else {"value": result}

    def privileged(self, script, *args):
        """Run a script in the browser itself, and not in the page."""
        self.call("Marionette:SetContext", value="chrome")
        try:
            return self.call("WebDriver:ExecuteScript", script=script, args=args)["value"]
        finally:
            self.call("Marionette:SetContext", value="content")
